import { isLearning } from '../commands/table.ts';
import { tokenIn } from './callers.ts';
import { isTask, type SubjectIntent, type TaskIntent } from './intent.ts';

/** A writer's latest verdict on a pull request, where that is an approval. */
export interface Approval {
  author: string;
  /** By Lathe, as an asker's. It still tells that they have read the commit. */
  isDismissed: boolean;
  /** Of a commit before the head. GitHub may count it all the same. */
  isStale?: boolean;
}

/** Those who asked Lathe for the work in a pull request. */
export interface Askers {
  /** In lower case. */
  logins: string[];
  /** Someone asked at the dashboard, with a token whose name is no writer's login. */
  hasUnknown: boolean;
}

interface Independence {
  isReviewed: boolean;
  /** The askers whose approvals must not count. */
  barred: string[];
}

/** Whoever asked for work that went to the branch, or told its agent what to do, in lower case. */
export function askersOf(intents: SubjectIntent[], branch: string): string[] {
  const tasks = intents.filter(isTask);
  const hasPushed = (task: TaskIntent): boolean =>
    Boolean(task.run?.isPublishing) || tasks.some((next) => next.id === task.retriedAs && hasPushed(next));
  return tasks
    .filter(({ payload }) => payload.target.headBranch === branch && !isLearning(payload.command))
    .filter(hasPushed)
    .flatMap(peopleBehind);
}

/**
 * A token is nobody on GitHub, so its name and its `onBehalfOf` are taken as logins. They can only exclude.
 * One that a person used at the dashboard is also given as the actor that it is, since its name may be nobody's.
 */
export function peopleBehind({ log, messages = [] }: SubjectIntent): string[] {
  const asked = log.filter(
    ({ from, to }) => from === null || (from === 'waiting_for_input' && to === 'running'),
  );
  return [...asked, ...messages]
    .flatMap(({ actor, onBehalfOf, isFromDashboard }) => [
      tokenIn(actor) ?? actor,
      // As in `operator:jane`.
      ...(onBehalfOf ? [onBehalfOf.replace(/^(\w+:)?@?/, '')] : []),
      ...(isFromDashboard ? [actor] : []),
    ])
    .map((login) => login.toLowerCase());
}

/**
 * The head needs the approval of someone who did not ask for it. Two askers will do too, since each has
 * then reviewed the other's part: together they are one approval. Otherwise a reviewer who had Lathe mend
 * one line would leave a team of two with nobody to approve. An asker who is not known by login could be
 * any approver, so the first of the others is taken for them.
 */
export function judgeIndependence(all: Approval[], { logins, hasUnknown }: Askers): Independence {
  const approvals = all.filter(({ isStale }) => !isStale);
  const presumed = hasUnknown ? (firstOther(approvals, logins) ?? firstOther(all, logins)) : undefined;
  const askers = presumed ? [...logins, presumed.author.toLowerCase()] : logins;
  const byAskers = approvals.filter(({ author }) => askers.includes(author.toLowerCase()));
  const isMutual = byAskers.length >= 2;
  const counted = isMutual ? byAskers.find(({ isDismissed }) => !isDismissed) : undefined;
  return {
    isReviewed: isMutual || approvals.length > byAskers.length,
    barred: askers.filter((asker) => asker !== counted?.author.toLowerCase()),
  };
}

function firstOther(approvals: Approval[], askers: string[]): Approval | undefined {
  const others = approvals.filter(({ author }) => !askers.includes(author.toLowerCase()));
  return others.find(({ isDismissed }) => isDismissed) ?? others[0];
}
