import { createHash } from 'node:crypto';
import { isLearning, runsTrials } from '../domain/commands/table.ts';
import { driftOf, NO_BRANCH, type SubjectNow } from '../domain/intent/drift.ts';
import { LATHE, type SubjectIntent, type Thread } from '../domain/intent/intent.ts';
import { move } from '../domain/intent/lifecycle.ts';
import type { SubjectPayload } from '../domain/intent/payload.ts';
import { isFinished } from '../domain/intent/states.ts';
import { ISSUE_BRANCHES, TASK_BRANCHES } from '../domain/policy/policy-names.ts';
import type { Repository } from '../infra/github/github.ts';
import type { Context, ReadingContext } from './context.ts';
import type { Decision } from './decision.ts';

/** A pull request or an issue, with the branch that Lathe would push to. */
export interface Subject extends SubjectNow {
  target: SubjectPayload['target'];
  repository: Repository;
}

export function subjectDigest(title: string, body: string | null | undefined): string {
  return createHash('sha256')
    .update(`${title}\0${body ?? ''}`)
    .digest('base64url');
}

/** Webhooks come late and out of order, so every decision reads the subject anew. */
export async function readSubject(
  { github }: Pick<ReadingContext, 'github'>,
  thread: Thread,
  isPullRequest: boolean,
): Promise<Subject> {
  const client = github.repository(thread.repository);
  if (isPullRequest) {
    const {
      isOpen,
      htmlUrl: url,
      headSha,
      headBranch,
      baseBranch,
      isFork,
      repository,
    } = await client.pullRequest(thread.number);
    // A pull request's own record of its head can lag a push. Its branch cannot.
    const tip = (isFork || !isOpen ? undefined : await client.branchHead(headBranch)) ?? headSha;
    return {
      isOpen,
      tip,
      baseBranch,
      repository,
      target: { kind: 'pr', url, headBranch, baseBranch, isFork },
    };
  }
  const headBranch = `${ISSUE_BRANCHES}/${thread.number}`;
  const { isOpen, htmlUrl: url } = await client.issue(thread.number);
  const repository = await client.describe();
  const baseBranch = repository.defaultBranch;
  const tip = (await client.branchHead(headBranch)) ?? NO_BRANCH;
  return {
    isOpen,
    tip,
    baseBranch,
    repository,
    target: { kind: 'issue', url, headBranch, baseBranch, isFork: false },
  };
}

/** A direct task has only its branches, and nobody can close it or change its base. */
export async function readDirectSubject(
  { github }: Pick<ReadingContext, 'github'>,
  thread: Thread,
  base: string | undefined,
): Promise<Subject> {
  const client = github.repository(thread.repository);
  const repository = await client.describe();
  const [headBranch, baseBranch] = [`${TASK_BRANCHES}/${thread.slug}`, base ?? repository.defaultBranch];
  const tip = (await client.branchHead(headBranch)) ?? NO_BRANCH;
  const target = { kind: 'task', url: repository.htmlUrl, headBranch, baseBranch, isFork: false } as const;
  return { isOpen: true, tip, baseBranch, repository, target };
}

export async function subjectOfIntent(
  context: Context,
  { payload: { thread, target } }: SubjectIntent,
): Promise<Subject> {
  if (target.kind === 'task') return readDirectSubject(context, thread, target.baseBranch);
  const subject = await readSubject(context, thread, target.kind === 'pr');
  if (!target.aside) return subject;
  const tip = await context.github.repository(thread.repository).branchHead(target.headBranch);
  return { ...subject, target, baseBranch: target.baseBranch, tip: tip ?? NO_BRANCH };
}

/** The Intent as it must be, given its subject: canceled, moved on to Lathe's own commit, or the same. */
export async function keepInStep(
  context: Context,
  intent: SubjectIntent,
  subject: Subject,
): Promise<SubjectIntent> {
  const { payload } = intent;
  if (isLearning(payload.command)) return intent;
  const { tip } = subject;
  const reason = driftOf(
    payload,
    subject,
    // A verdict is of one commit, so even Lathe's own push ends an eval.
    runsTrials(payload.command)
      ? [tip]
      : await context.store.intents.ownAncestry(payload.thread.repository.id, tip),
  );
  if (reason) return move(intent, 'canceled', { actor: LATHE, reason, at: context.now() });
  if (tip === payload.headSha || tip === NO_BRANCH) return intent;
  return { ...intent, payload: { ...payload, headSha: tip, isNewBranch: false } };
}

/** After a push, a close or a change of base. */
export async function followSubject(context: Context, thread: Thread): Promise<Decision> {
  const unfinished = (await context.store.intents.ofThread(thread)).filter(({ state }) => !isFinished(state));
  if (!unfinished[0]) return {};
  const subject = await readSubject(context, thread, unfinished[0].payload.target.kind === 'pr');
  // A run in progress takes a push in its stride, though no eval does, and a held patch has its own Intent to keep in step.
  const affected = unfinished.filter(({ state, run, payload }) =>
    state === 'running'
      ? payload.type === 'task' && (!subject.isOpen || payload.eval !== undefined) && !run?.isPublishing
      : state !== 'blocked',
  );
  const updates = await Promise.all(
    affected.map(async (before) => ({
      before,
      after: await keepInStep(
        context,
        before,
        before.payload.target.aside ? await subjectOfIntent(context, before) : subject,
      ),
    })),
  );
  return { updates: updates.filter(({ before, after }) => before !== after) };
}
