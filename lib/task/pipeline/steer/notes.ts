import { paragraphs } from '../../../domain/messages/text/markdown.ts';
import { type Message, wordsOf } from '../../../domain/steering/message.ts';

/** The messages in a turn's prompt. */
export interface MessageFacts {
  /** Given before. They are repeated, since the conversation that had them may be lost. */
  known: Message[];
  unheard: Message[];
  /** The agent had finished, and has this turn only for those that are new. */
  isTheirTurn: boolean;
}

export function messageNotes({ known, unheard, isTheirTurn }: MessageFacts): string {
  return paragraphs(
    known.length > 0 &&
      paragraphs(
        '## Earlier messages',
        'You were given these before, and they still hold.',
        ...known.map(wordsOf),
      ),
    unheard.length > 0 &&
      paragraphs(
        '## New messages',
        'These come from people who may direct this work. Where one differs from what was said before it, follow it.',
        ...unheard.map(wordsOf),
      ),
    isTheirTurn &&
      'You had finished, and nothing is published yet. Revise your work as these messages ask. ' +
        'Your result replaces the last one, so cover the whole of it.',
  );
}
