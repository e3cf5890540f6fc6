import { Reader } from '../../../infra/markdown-reader/reader.ts';
import { ORIGIN } from '../../../local/clone/clone.ts';
import { catchUp, controlOfClone, mirrorOfClone, shareByPolicy } from '../../../local/clone/mirror.ts';
import { policyOfClone } from '../../../local/clone/policy.ts';
import { requireHistory } from '../../../local/create/freeze-direct.ts';
import type { CliContext } from '../../../local/ports/ports.ts';
import { isExpected, type LocalProject } from '../../../local/project.ts';
import { UserError } from '../../../util/user-error.ts';
import { fixtureNameOf, harvest, type MergedChange } from '../fixtures/harvest.ts';
import { mergedChanges } from '../fixtures/history.ts';
import { requestBehind } from '../use-cases/harvest-merge.ts';

interface HarvestListener {
  onStart(name: string): void;
  /** With no refusal, it is a new fixture. */
  onEnd(name: string, refusal?: string): void;
}

/** Makes fixtures of the default branch's newest changes. */
export async function harvestHistory(
  { project, resources, signal }: CliContext,
  limit: number,
  { onStart, onEnd }: HarvestListener,
): Promise<void> {
  const { clone, settings, origin, redactor } = project;
  await requireHistory(clone);
  const trunk = await clone.defaultBranch();
  // A fixture is shared, so it is made only of what origin has.
  const tip = trunk && origin ? await clone.commitAt(`refs/remotes/${ORIGIN}/${trunk.branch}`) : trunk?.sha;
  if (!tip)
    throw new UserError(
      `There is no history to harvest${origin ? ` on ${ORIGIN}'s default branch. Push or fetch it` : '. Commit some'} first.`,
    );
  await catchUp(project);
  const policy = await policyOfClone(clone, settings);
  const mirror = await mirrorOfClone(project, resources);
  let controlSha = await project.control.tip();
  for (const sha of [tip, controlSha]) await mirror.obtain(sha, sha);
  const control = await controlOfClone(project, mirror);
  const context = {
    control,
    policy,
    redactor,
    signal,
    onStart,
    dependencyManager: resources.dependencyManager,
  };
  const reader = new Reader();
  for (const found of await mergedChanges(mirror, tip, limit)) {
    const change = { ...found, request: () => requestOf(project, reader, found) };
    const result = await harvest(change, { ...context, controlSha }).catch((error: unknown) =>
      signal.aborted ? undefined : Promise.reject(error),
    );
    if (!result) break;
    if ('commit' in result) controlSha = result.commit;
    onEnd(fixtureNameOf(change), 'refusal' in result ? result.refusal : undefined);
  }
  await shareByPolicy(project, policy);
}

/** From GitHub where that can be asked, and else from the commit's message. */
async function requestOf(
  { origin }: LocalProject,
  reader: Reader,
  { number, request }: MergedChange,
): ReturnType<MergedChange['request']> {
  try {
    if (!origin || !number) return await request();
    const { client } = await origin.access();
    return await requestBehind(client, reader, await client.pullRequest(number));
  } catch (error) {
    if (!isExpected(error)) throw error;
    return request();
  }
}
