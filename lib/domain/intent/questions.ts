import type { Intent } from './intent.ts';
import { lastTransition } from './lifecycle.ts';

const QUESTION_ID = /^question-[1-9]\d*$/;

export interface Answer {
  text: string;
  /** The question that it says it is for. */
  questionId?: string;
}

/** Names the question that a run asked last, among that run's. */
export function questionIdOf({ log }: Intent): string {
  return `question-${log.filter(({ to }) => to === 'waiting_for_input').length}`;
}

export function hasBeenAnswered({ log }: Intent): boolean {
  return log.some(({ from }) => from === 'waiting_for_input');
}

/** What follows `/lathe answer` may start with a question's id. */
export function parseAnswer(typed: string): Answer {
  const [first = ''] = typed.split(/\s/, 1);
  const questionId = first.replace(/^`|`?[:,]?$/g, '').toLowerCase();
  return QUESTION_ID.test(questionId)
    ? { questionId, text: typed.slice(first.length).trim() }
    : { text: typed };
}

/**
 * Why an answer may not be meant for the open question. One that names none counts only where no other can
 * be meant: the question is the run's first, or the same person answered the one before, and wrote this after
 * the new one was asked. A call of the API does not tell when it was written, and a token may be shared.
 */
export function doubtAbout(
  { questionId }: Answer,
  { actor, writtenAt }: { actor: string; writtenAt?: string },
  intent: Intent,
): 'stale-answer' | 'unnamed-answer' | undefined {
  if (questionId) return questionId === questionIdOf(intent) ? undefined : 'stale-answer';
  const previous = intent.log.findLast(({ from }) => from === 'waiting_for_input');
  if (!previous) return undefined;
  // GitHub's times are to the second.
  const isAfter = Date.parse(writtenAt ?? '') + 1000 > Date.parse(lastTransition(intent).timestamp);
  return previous.actor === actor && isAfter ? undefined : 'unnamed-answer';
}
