import { createHash } from 'node:crypto';
import { followsSubject, keepInStep, NO_BRANCH, type SubjectNow } from '../domain/intent/drift.ts';
import type { SubjectIntent, Thread } from '../domain/intent/intent.ts';
import { expireIfDue } from '../domain/intent/lifecycle.ts';
import type { SubjectPayload } from '../domain/intent/payload.ts';
import { isFinished } from '../domain/intent/states.ts';
import { ISSUE_BRANCHES, TASK_BRANCHES } from '../domain/policy/policy-names.ts';
import type { Repository } from '../infra/github/github.ts';
import type { Context, ReadingContext } from './context.ts';
import type { Update } from './decision.ts';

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
    const pull = await client.pullRequest(thread.number);
    const { isOpen, htmlUrl: url, headSha, headBranch, baseBranch, isFork, repository } = pull;
    // A pull request's own record of its head can lag a push. Its branch cannot.
    const tip = (isFork || !isOpen ? undefined : await client.branchHead(headBranch)) ?? headSha;
    const target = { kind: 'pr', url, headBranch, baseBranch, isFork } as const;
    return { isOpen, tip, baseBranch, repository, target };
  }
  const headBranch = `${ISSUE_BRANCHES}/${thread.number}`;
  const { isOpen, htmlUrl: url } = await client.issue(thread.number);
  const repository = await client.describe();
  const baseBranch = repository.defaultBranch;
  const tip = (await client.branchHead(headBranch)) ?? NO_BRANCH;
  const target = { kind: 'issue', url, headBranch, baseBranch, isFork: false } as const;
  return { isOpen, tip, baseBranch, repository, target };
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
  context: Pick<ReadingContext, 'github'>,
  { payload: { thread, target } }: SubjectIntent,
): Promise<Subject> {
  if (target.kind === 'task') return readDirectSubject(context, thread, target.baseBranch);
  const subject = await readSubject(context, thread, target.kind === 'pr');
  if (!target.aside) return subject;
  const tip = await context.github.repository(thread.repository).branchHead(target.headBranch);
  const isOpen = subject.isOpen || target.aside.outlivesThread === true;
  return { ...subject, isOpen, target, baseBranch: target.baseBranch, tip: tip ?? NO_BRANCH };
}

/** Reads what `keepInStep` needs, and the subject too unless it is given. */
export async function inStep(
  context: Context,
  intent: SubjectIntent,
  given?: Subject,
): Promise<SubjectIntent> {
  const subject = given ?? (await subjectOfIntent(context, intent));
  const ancestry = await context.store.intents.ownAncestry(intent.payload.thread.repository.id, subject.tip);
  return keepInStep(intent, subject, ancestry, context.now());
}

/** The same for an Intent that waits for a person, and so may have expired. */
export async function asItStands(context: Context, intent: SubjectIntent): Promise<SubjectIntent> {
  const unexpired = expireIfDue(intent, context.now());
  return unexpired === intent ? inStep(context, intent) : unexpired;
}

/** After a push, a close or a change of base. */
export async function followSubject(context: Context, thread: Thread): Promise<Update[]> {
  const unfinished = (await context.store.intents.ofThread(thread)).filter(({ state }) => !isFinished(state));
  if (!unfinished[0]) return [];
  const subject = await readSubject(context, thread, unfinished[0].payload.target.kind === 'pr');
  const updates: Update[] = [];
  for (const before of unfinished.filter((intent) => followsSubject(intent, subject))) {
    const after = await inStep(context, before, before.payload.target.aside ? undefined : subject);
    if (after !== before) updates.push({ before, after });
  }
  return updates;
}
