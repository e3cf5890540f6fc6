import type { Intent } from '../intent/intent.ts';
import { hasBeenAnswered, questionIdOf } from '../intent/questions.ts';
import { code } from './text/markdown.ts';

/** A run's first question needs no name. */
export function answerCommand(intent: Intent): string {
  return code(`/lathe answer ${hasBeenAnswered(intent) ? `${questionIdOf(intent)} ` : ''}<text>`);
}

export function answerNotTaken(
  intent: Intent,
  doubt: 'stale' | 'unnamed',
  { isComment }: { isComment: boolean },
): string {
  const open = questionIdOf(intent);
  const why =
    doubt === 'stale'
      ? 'That answer is not for the open question'
      : 'That answer names no question, and may be for one that has been answered';
  const how = isComment ? `comment ${answerCommand(intent)}` : `answer with the question_id ${open}`;
  return `${why}, so the agent was not given it. Read what it asks now, then ${how}.`;
}
