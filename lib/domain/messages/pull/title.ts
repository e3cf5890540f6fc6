import { normalise } from '../../commands/markdown-ranges.ts';
import { defused } from '../commit/defuse.ts';
import { type CommitFacts, commitText } from '../commit/message.ts';
import { isConventional, LONGEST_LINE, PLAIN_STYLE } from '../commit/style.ts';
import { shortened, subjectLine, typeFor } from '../commit/subject.ts';
import { oneLine } from '../text/markdown.ts';

const LONGEST_TITLE = 240;
/** A squash merge makes the title a subject, and adds ` (#12345)`. */
const SQUASH_SUFFIX = 9;

/** The agent's title, or else the subject of its commit. */
export function pullTitle(written: string | undefined, facts: CommitFacts): string {
  const { style, issue } = facts;
  // What a requester adds to an issue is seldom the whole of it.
  const instructions = issue ? '' : facts.instructions;
  const words =
    written && /[\p{L}\p{N}]/u.test(written)
      ? written
      : commitText({ ...facts, instructions, merge: undefined }).subject;
  const length = isConventional(style) ? LONGEST_LINE - SQUASH_SUFFIX : LONGEST_TITLE;
  return shortened(subjectLine(words, style, typeFor(words, facts)), length);
}

/** For a branch that a run found finished, so that no commit has named it. */
export function plainTitle(text: string): string {
  return shortened(subjectLine(text, PLAIN_STYLE, ''), LONGEST_TITLE);
}

/** A title that a caller chose, in no style but theirs. */
export function givenTitle(text: string): string {
  return shortened(defused(oneLine(normalise(text))), LONGEST_TITLE);
}
