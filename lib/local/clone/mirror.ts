import { join } from 'node:path';
import { z } from 'zod';
import { keepsTranscripts, type Policy } from '../../domain/policy/policy.ts';
import { Mirror } from '../../infra/git/mirror.ts';
import type { ControlBranch } from '../../task/archive/amend.ts';
import { sha256 } from '../../util/digest.ts';
import type { LocalResources } from '../ports/resources.ts';
import { type LocalProject, orWarn } from '../project.ts';
import { ORIGIN } from './clone.ts';
import { moveBranch, transportToClone } from './transport.ts';

/** In git's config, which a repository cannot set for those who clone it. */
const SHARE_SETTING = 'lathe.shareUnpublished';

/** A mirror in the command's cache, whose remote is the clone. */
export function mirrorOfClone({ clone, settings }: LocalProject, resources: LocalResources): Promise<Mirror> {
  const path = join(resources.folder, 'mirrors', `${sha256(clone.gitDir.path).slice(0, 16)}.git`);
  const toClone = transportToClone(clone, (update) => moveBranch(clone, update));
  return Mirror.open({ path, searchPath: settings.searchPath }, toClone);
}

export async function controlOfClone(
  { clone, control }: LocalProject,
  mirror: Mirror,
): Promise<ControlBranch> {
  return { mirror: mirror.via(control.transport), branch: control.branch, author: await clone.author() };
}

export async function catchUp(project: Pick<LocalProject, 'control' | 'origin' | 'reporter'>): Promise<void> {
  const { control, origin, reporter } = project;
  const failure = `The branch ${control.branch} is not up to date with ${ORIGIN}.`;
  if (origin) await orWarn(reporter, failure, control.pull(origin));
}

/** Whether origin now has the control branch. Undefined with no remote. */
export async function share(project: LocalProject, withTranscripts: boolean): Promise<boolean | undefined> {
  const { control, origin, reporter } = project;
  if (!origin) return control.noteMadeAlone().then(() => undefined);
  const failure = `The branch ${control.branch} is not pushed to ${ORIGIN}. The next run tries again.`;
  const pushing = control.push(origin, {
    withTranscripts,
    withUnpublished: await mayShareUnpublished(project),
  });
  if (!(await orWarn(reporter, failure, pushing))) return false;
  if (await pushing) return true;
  reporter.note(
    `The branch ${control.branch} stays on this machine: it holds work that is not published. ` +
      `To share it with all who can read ${ORIGIN}, run \`git push ${ORIGIN} ${control.branch}\`. To always do so, run \`git config ${SHARE_SETTING} true\`.`,
  );
  return false;
}

/** Instructions, plans and patches that origin has not seen go only to a private one, or where the user says so. */
export async function mayShareUnpublished({ clone, origin }: LocalProject): Promise<boolean> {
  const setting = z.stringbool().safeParse(await clone.setting(SHARE_SETTING)).data;
  return setting ?? (await origin?.isPrivate()) ?? false;
}

export async function shareByPolicy(project: LocalProject, policy: Policy): Promise<void> {
  await share(project, await mayShareTranscripts(project, policy));
}

export async function mayShareTranscripts({ origin }: LocalProject, policy: Policy): Promise<boolean> {
  return keepsTranscripts(policy, !origin || (await origin.isPrivate()));
}
