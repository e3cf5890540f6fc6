import type { Intent } from '../intent/intent.ts';
import { hasBeenAnswered, questionIdOf } from '../intent/questions.ts';
import { code } from './text/markdown.ts';

/** A run's first question needs no name. */
export function answerCommand(intent: Intent): string {
  return code(`/lathe answer ${hasBeenAnswered(intent) ? `${questionIdOf(intent)} ` : ''}<text>`);
}
