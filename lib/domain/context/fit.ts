import { cut, fenceable, fenced } from '../messages/text/markdown.ts';
import { digestOf } from './log-digest.ts';

/** Lathe's own words, then someone else's in a fence. */
export interface Passage {
  lead: string;
  text?: string;
  form?: 'diff' | 'log';
}

/** Passages that make no sense apart, such as a thread's place and its comments. */
export type Entry = Passage[];

/** A text that is cut shorter than this tells too little. */
const LEAST_BYTES = 1000;
const CUT_SHORT = '\n… (cut short)';
/** For the fence around a passage, and the notice of a cut. */
const FRAME_BYTES = 40;

export function wholeText(entries: Entry[]): string {
  return entries.map((entry) => entryText(entry, Number.POSITIVE_INFINITY)).join('\n\n');
}

/** Shortens the longest passages. If that is not enough, keeps the first entry and as many of the last as fit. */
export function fittedText(entries: Entry[], maxBytes: number): string {
  const passages = entries.flat();
  const frames = passages.reduce((sum, { lead }) => sum + Buffer.byteLength(lead) + FRAME_BYTES, 0);
  const sizes = passages.map(({ text = '' }) => Buffer.byteLength(text));
  const passageBytes = Math.max(LEAST_BYTES, ...fairShares(sizes, maxBytes - frames));
  const [first = '', ...others] = entries.map((entry) => entryText(entry, passageBytes));
  let left = maxBytes;
  const fits = (text: string): boolean => {
    const bytes = Buffer.byteLength(text) + 2;
    if (bytes > left) return false;
    left -= bytes;
    return true;
  };
  return [...[first].filter(fits), ...others.toReversed().filter(fits).toReversed()].join('\n\n');
}

/** Each gets what it wants, up to an even share of what the smaller ones have left. */
export function fairShares(wants: number[], room: number): number[] {
  const shares = wants.map(() => 0);
  const smallestFirst = [...wants.entries()].sort(([, a], [, b]) => a - b);
  let left = Math.max(0, room);
  for (const [done, [index, wanted]] of smallestFirst.entries()) {
    const share = Math.min(wanted, Math.floor(left / (wants.length - done)));
    shares[index] = share;
    left -= share;
  }
  return shares;
}

function entryText(entry: Entry, passageBytes: number): string {
  return entry.map((passage) => passageText(passage, passageBytes)).join('\n\n');
}

function passageText({ lead, text, form }: Passage, maxBytes: number): string {
  if (!text) return lead;
  const whole = fenceable(text);
  const shorten = form === 'log' ? digestOf : (long: string) => cut(long, maxBytes, CUT_SHORT);
  const shown = Buffer.byteLength(whole) > maxBytes ? shorten(whole, maxBytes) : whole;
  return `${lead}\n${fenced(shown, form === 'diff' ? form : 'text')}`;
}
