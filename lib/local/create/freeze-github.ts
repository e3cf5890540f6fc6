import { COMMAND_SPECS } from '../../domain/commands/table.ts';
import { retargeting } from '../../domain/intent/drift.ts';
import { GitHubError } from '../../infra/github/github.ts';
import type { PersonalAccess } from '../../infra/github/personal.ts';
import { Reader } from '../../infra/markdown-reader/reader.ts';
import { Declined } from '../../requests/create/declined.ts';
import { destinationOf } from '../../requests/create/destination.ts';
import { readInput } from '../../requests/create/gather-input.ts';
import { tipsOf } from '../../requests/create/tips.ts';
import { sourceOf, subjectLineOf } from '../../requests/runs/task-of.ts';
import { readSubject } from '../../requests/subject.ts';
import { openPlanAt } from '../../task/archive/history.ts';
import type { Source } from '../../task/pipeline/task.ts';
import { UserError } from '../../util/user-error.ts';
import { ORIGIN } from '../clone/clone.ts';
import { requirePolicy } from '../clone/policy.ts';
import type { LocalProject } from '../project.ts';
import type { Frozen, LocalTaskRequest, OnGitHub } from './request.ts';

const NAMES = { pr: 'pull request', issue: 'issue' };

export function accessOf({ origin }: LocalProject): Promise<PersonalAccess> {
  if (origin) return origin.access();
  throw new UserError(`There is no remote named ${ORIGIN} to look on. Add it, or give direct instructions.`);
}

/** Reads a pull request or an issue just as the server does, with the user's token. */
export async function freezeOnGitHub(
  project: LocalProject,
  request: LocalTaskRequest,
  on: OnGitHub,
): Promise<Frozen> {
  const { settings, clone, control, redactor } = project;
  const access = await accessOf(project);
  const { client, ref } = access;
  await requireSubject(access, on);
  const policy = await requirePolicy(client, settings, "on GitHub's default branch");
  const context = { github: { repository: () => client }, reader: new Reader(), redactor };
  const occasion = {
    thread: { repository: ref, number: on.number },
    isPullRequest: on.type === 'pr',
    at: new Date(),
  };
  const destination = await destinationOf(context, occasion, { command: request.mode }, policy).catch(
    inOneLine,
  );
  const { command, target } = destination;
  const tips = await tipsOf(client, destination, policy).catch(inOneLine);
  const { headSha } = tips;
  const harnessSha = await control.tip();
  const source = sourceOf({ payload: { thread: occasion.thread, target, ...tips, harnessSha, policy } });
  const plan = request.isFresh ? undefined : await openPlanAt(clone.gitDir, harnessSha, source.subject);
  const ask = { command, instructions: request.instructions, headSha, plan };
  const gathered = await readInput(context, occasion, ask, async () => []).catch(inOneLine);
  if ('problem' in gathered) {
    throw new UserError(
      'This pull request has no description and no unresolved feedback. ' +
        `Say what to do: \`lathe task pr ${on.number} "<instructions>"\`.`,
    );
  }
  const { input, images } = gathered;
  const instructions = input.instructions || subjectLineOf({ command, target, input, plan });
  const mode = COMMAND_SPECS[command].result === 'harness-pull' ? 'harness' : request.mode;
  return { mode, source, input: { ...input, instructions }, images, plan, policy };
}

/** Why finished work may no longer be pushed to its pull request or issue, if it may not. */
export async function withdrawalOf(
  project: LocalProject,
  { type, id, base }: Source,
): Promise<string | undefined> {
  if (type === 'task') return undefined;
  const { client, ref } = await accessOf(project);
  const context = { github: { repository: () => client } };
  const now = await readSubject(context, { repository: ref, number: Number(id) }, type === 'pr');
  return retargeting({ target: { kind: type, baseBranch: base.branch } }, now);
}

/** A reply that was written for a comment. */
function inOneLine(error: unknown): never {
  if (!(error instanceof Declined)) throw error;
  throw new UserError(error.reply.replace('`/lathe ', '`lathe ').replace(/^```.*$/gm, ''));
}

/** GitHub numbers both kinds together, and answers for a pull request as if it were an issue. */
async function requireSubject({ client, ref, repository }: PersonalAccess, on: OnGitHub): Promise<void> {
  const name = `${ref.owner}/${ref.name}`;
  if (on.url && !on.url.toLowerCase().startsWith(`${repository.htmlUrl.toLowerCase()}/`))
    throw new UserError(`That address is not in ${name}, which is this repository's ${ORIGIN}.`);
  const { htmlUrl } = await client.issue(on.number).catch((error: unknown) => {
    const isAbsent = error instanceof GitHubError && [404, 410].includes(error.status ?? 0);
    throw isAbsent ? new UserError(`${name} has no ${NAMES[on.type]} #${on.number}.`) : error;
  });
  const type = /\/pull\/\d+$/.test(htmlUrl) ? 'pr' : 'issue';
  if (type !== on.type)
    throw new UserError(
      `#${on.number} of ${name} is not a${on.type === 'pr' ? '' : 'n'} ${NAMES[on.type]}. Use \`${type} ${on.number}\`.`,
    );
}
