import { UserError } from '../config/user-error.ts';
import { openPlanAt } from '../control-branch/history.ts';
import { GitHubError } from '../github/github.ts';
import type { PersonalAccess } from '../github/personal.ts';
import { NO_BRANCH } from '../intent/drift.ts';
import { Declined } from '../requests/declined.ts';
import { destinationOf } from '../requests/destination.ts';
import { readInput } from '../requests/gather-input.ts';
import { sourceOf, subjectLineOf } from '../requests/task-of.ts';
import { ORIGIN } from './clone.ts';
import type { Frozen, OnGitHub, Order } from './order.ts';
import { requirePolicy } from './policy.ts';
import type { LocalProject } from './project.ts';

const NAMES = { pr: 'pull request', issue: 'issue' };

export function accessOf({ origin }: LocalProject): Promise<PersonalAccess> {
  if (origin) return origin.access();
  throw new UserError(`There is no remote named ${ORIGIN} to look on. Add it, or give direct instructions.`);
}

/** Reads a pull request or an issue just as the server does, with the user's token. */
export async function freezeOnGitHub(project: LocalProject, order: Order, on: OnGitHub): Promise<Frozen> {
  const { settings, clone, control, redactor } = project;
  const access = await accessOf(project);
  const { client, ref, repository } = access;
  await requireSubject(access, on);
  const policy = await requirePolicy(client, settings, "on GitHub's default branch");
  const context = { github: { repository: () => client }, redactor };
  const occasion = {
    thread: { repository: ref, number: on.number },
    isPullRequest: on.type === 'pr',
    at: new Date(),
  };
  const { command, tip, target } = await destinationOf(
    context,
    occasion,
    { command: order.mode },
    policy,
  ).catch((error: unknown) => {
    throw error instanceof Declined ? new UserError(error.reply.replace('`/lathe ', '`lathe ')) : error;
  });
  const headOf = async (branch: string): Promise<{ sha: string; branch: string }> => {
    const sha = await client.branchHead(branch);
    if (!sha) throw new UserError(`The branch ${branch} has no commit on GitHub. Push one first.`);
    return { sha, branch };
  };
  const base = await headOf(target.baseBranch);
  const trunk = repository.defaultBranch === base.branch ? base : await headOf(repository.defaultBranch);
  const isNewBranch = tip === NO_BRANCH;
  const harnessSha = await control.tip();
  const headSha = isNewBranch ? base.sha : tip;
  const { thread } = occasion;
  const source = sourceOf({
    payload: { thread, target, headSha, isNewBranch, baseSha: base.sha, trunk, harnessSha, policy },
  });
  const plan = order.isFresh ? undefined : await openPlanAt(clone.gitDir, harnessSha, source.subject);
  const ask = { command, instructions: order.instructions, headSha, plan };
  const gathered = await readInput(context, occasion, ask, async () => []);
  if ('problem' in gathered) {
    throw new UserError(
      'This pull request has no description and no unresolved feedback. ' +
        `Say what to do: \`lathe task pr ${on.number} "<instructions>"\`.`,
    );
  }
  const { input, images } = gathered;
  const instructions = input.instructions || subjectLineOf({ command, target, input, plan });
  const mode = command === 'harness' ? command : order.mode;
  return { mode, source, input: { ...input, instructions }, images, plan, policy };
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
