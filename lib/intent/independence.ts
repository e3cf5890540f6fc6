import { tokenIn } from './callers.ts';
import { isTask, type SubjectIntent, type TaskIntent } from './intent.ts';
import { isLearning } from './payload.ts';

/** A writer's latest verdict on a pull request, where that is an approval of its head. */
export interface Approval {
  author: string;
  /** By Lathe, as an asker's. It still tells that they have read the commit. */
  isDismissed: boolean;
}

export interface Independence {
  isReviewed: boolean;
  /** The askers whose approvals must not count. */
  barred: string[];
}

/** Whoever asked for work that went to the branch, or steered it, in lower case. */
export function askersOf(intents: SubjectIntent[], branch: string): string[] {
  const tasks = intents.filter(isTask);
  const hasPushed = (task: TaskIntent): boolean =>
    Boolean(task.run?.isPublishing) || tasks.some((next) => next.id === task.retriedAs && hasPushed(next));
  return tasks
    .filter(({ payload }) => payload.target.headBranch === branch && !isLearning(payload.command))
    .filter(hasPushed)
    .flatMap(peopleBehind);
}

/** A token is nobody on GitHub, so its name and its word for whom it acts are taken as logins. They can only bar. */
export function peopleBehind({ log }: SubjectIntent): string[] {
  return log
    .filter(({ from, to }) => from === null || (from === 'waiting_for_input' && to === 'running'))
    .flatMap(({ actor, onBehalfOf }) => [tokenIn(actor) ?? actor, ...(onBehalfOf ? [onBehalfOf] : [])])
    .map((login) => login.toLowerCase());
}

/**
 * The head needs the approval of someone who did not ask for it. Two askers will do too, since each has
 * then reviewed the other's part: together they are one approval. Otherwise a reviewer who had Lathe mend
 * one line would leave a team of two with nobody to approve.
 */
export function judgeIndependence(approvals: Approval[], askers: string[]): Independence {
  const byAskers = approvals.filter(({ author }) => askers.includes(author.toLowerCase()));
  const isMutual = byAskers.length >= 2;
  const counted = isMutual ? byAskers.find(({ isDismissed }) => !isDismissed) : undefined;
  return {
    isReviewed: isMutual || approvals.length > byAskers.length,
    barred: askers.filter((asker) => asker !== counted?.author.toLowerCase()),
  };
}
