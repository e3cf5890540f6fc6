import { specOf } from '../../domain/commands/table.ts';
import { isTask, type SubjectIntent, type Thread } from '../../domain/intent/intent.ts';
import { byLastChange } from '../../domain/intent/lifecycle.ts';
import { NO_NUMBER, type SubjectPayload } from '../../domain/intent/payload.ts';
import type { Plan } from '../../domain/outcome/plan.ts';
import { ISSUE_BRANCHES, TASK_BRANCHES } from '../../domain/policy/policy-names.ts';
import type { Context } from '../context.ts';

type Target = Pick<SubjectPayload['target'], 'kind' | 'headBranch' | 'isFork'>;

const TASK_BRANCH = new RegExp(`^${TASK_BRANCHES}/(.*[a-f\\d]{6})$`);
const ISSUE_BRANCH = new RegExp(`^${ISSUE_BRANCHES}/(\\d+)$`);

/** The newest commit that Lathe pushed to the subject's branch, and has not reverted. */
export async function commitToUndo(
  context: Pick<Context, 'store' | 'github'>,
  thread: Thread,
  target: Target,
): Promise<string | undefined> {
  const ended = byLastChange(await intentsOnBranch(context, thread, target))
    .filter(isTask)
    .filter(({ payload }) => !payload.target.aside)
    .map(({ payload: { undoes }, run }) => ({ undoes, outcome: run?.report?.outcome }));
  const gone = ended
    .filter(({ outcome }) => ['pushed', 'already-applied', 'unchanged'].includes(outcome?.kind ?? ''))
    .map(({ undoes }) => undoes);
  return ended
    .flatMap(({ undoes, outcome }) => (outcome?.kind === 'pushed' && !undoes ? outcome.commit : []))
    .findLast((commit) => !gone.includes(commit));
}

/** The runs that have reviewed a pull request since Lathe last pushed to it. */
export async function reviewsSinceLastPush(
  { store }: Pick<Context, 'store'>,
  thread: Thread,
): Promise<string[]> {
  const runs = byLastChange(await store.intents.ofThread(thread)).flatMap(({ run, payload }) =>
    run && !payload.target.aside ? run : [],
  );
  const since = runs.slice(runs.findLastIndex(({ report }) => report?.outcome.kind === 'pushed') + 1);
  return since.filter(({ sequel: followUp }) => followUp?.kind === 'review').map(({ id }) => id);
}

/** The newest plan, until a request has carried it out, or started over. */
export async function openPlan({ store }: Pick<Context, 'store'>, thread: Thread): Promise<Plan | undefined> {
  const completed = byLastChange(await store.intents.ofThread(thread))
    .filter(isTask)
    .filter(({ state }) => state === 'completed');
  const latest = completed.findLastIndex(({ run }) => run?.report?.plan);
  const isOver = completed
    .slice(latest + 1)
    .some(
      ({ payload, run }) =>
        specOf(payload.command)?.plan === 'follows' &&
        (payload.plan || payload.flags.fresh) &&
        run?.report?.files.total,
    );
  return isOver ? undefined : completed[latest]?.run?.report?.plan;
}

/** An issue or a direct task, and the pull request that it led to, are two subjects with one branch. */
export async function intentsOnBranch(
  context: Pick<Context, 'store' | 'github'>,
  thread: Thread,
  target: Target,
): Promise<SubjectIntent[]> {
  const threads = [thread, ...(await threadsSharingBranch(context, thread, target))];
  return (await Promise.all(threads.map((each) => context.store.intents.ofThread(each)))).flat();
}

async function threadsSharingBranch(
  { github }: Pick<Context, 'github'>,
  thread: Thread,
  { kind, headBranch, isFork }: Target,
): Promise<Thread[]> {
  const slug = isFork ? undefined : TASK_BRANCH.exec(headBranch)?.[1];
  if (slug) return [{ ...thread, number: NO_NUMBER, slug }];
  const number =
    kind === 'issue'
      ? (await github.repository(thread.repository).findOpenPullRequest(headBranch))?.number
      : !isFork && Number(ISSUE_BRANCH.exec(headBranch)?.[1]);
  return number ? [{ ...thread, number }] : [];
}
