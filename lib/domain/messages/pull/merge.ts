import { boxesIn, digestOf, gistOf, type Section, withTicks } from './sections.ts';

/** What Lathe wrote in each section, by its key: for each block, its digest and a 0 or 1 for each of its boxes. */
export type Written = Record<string, string[]>;

export interface Merged {
  sections: Section[];
  written: Written;
  /** What the agent wanted in the sections that people have made their own. */
  withheld: Section[];
}

/** One section after the merge. It is gone without `blocks`, and people's alone without `written`. */
interface Settled {
  blocks?: string[];
  written?: string[];
  isWithheld?: boolean;
}

/**
 * Puts the agent's new sections in place of its old ones. What people added stays, and so do their ticks.
 * A section in which they rewrote or deleted anything stays whole.
 */
export function mergeSections(present: Section[], before: Written, wanted: Section[]): Merged {
  const merged: Merged = { sections: [], written: { ...before }, withheld: [] };
  const byKey = [present, wanted].map((sections) => new Map(sections.map((each) => [each.key, each])));
  for (const key of keysInOrder(present, wanted)) {
    const [now, next] = byKey.map((sections) => sections.get(key));
    const { blocks, written, isWithheld } = settle(now?.blocks, before[key], next?.blocks);
    const heading = (now ?? next)?.heading ?? '';
    if (blocks) merged.sections.push({ key, heading, blocks });
    if (written) merged.written[key] = written;
    else delete merged.written[key];
    if (isWithheld) merged.withheld.push({ key, heading, blocks: next?.blocks ?? [] });
  }
  return merged;
}

/** As people left them. A new section follows the one that it follows in the agent's text. */
function keysInOrder(present: Section[], wanted: Section[]): string[] {
  const keys = present.map(({ key }) => key);
  wanted.forEach(({ key }, i) => {
    if (!keys.includes(key)) keys.splice(keys.indexOf(wanted[i - 1]?.key ?? '') + 1, 0, key);
  });
  return keys;
}

function settle(
  now: string[] | undefined,
  before: string[] | undefined,
  next: string[] | undefined,
): Settled {
  if (!now && !before) return { blocks: next, written: next?.map(markOf) };
  const edits = now && before && editsIn(now, before);
  const labels = next?.flatMap(boxesIn).map(({ label }) => label) ?? [];
  if (!edits || [...edits.ticks.keys()].some((label) => !labels.includes(label))) {
    const isAsBefore = before && String(next?.map(digestOf)) === String(before.map(digestIn));
    const isAsNow = gistOf(next?.join('') ?? '') === gistOf(now?.join('') ?? '');
    return { blocks: now, written: before, isWithheld: !isAsBefore && !isAsNow && Boolean(next ?? before) };
  }
  const { added, ticks } = edits;
  // The agent was given people's text too, and may have repeated it.
  const own = (next ?? []).filter((block) => !added.some(({ text }) => gistOf(text) === gistOf(block)));
  const blocks = own.map((block) => withTicks(block, ticks));
  for (const { text, after } of added.toReversed())
    blocks.splice(after > 0 && after === before.length ? own.length : Math.min(after, own.length), 0, text);
  // Recorded as it is not, a person's tick is still known as theirs the next time.
  const unticks = new Map([...ticks].map(([label, isTicked]) => [label, !isTicked]));
  const written = own.map((block) => markOf(withTicks(block, unticks)));
  return next || added.length > 0 ? { blocks, written } : {};
}

interface Edits {
  /** `after` counts Lathe's blocks before it. */
  added: { text: string; after: number }[];
  ticks: Map<string, boolean>;
}

/** Undefined unless every block of Lathe's is still there, in its order. */
function editsIn(now: string[], before: string[]): Edits | undefined {
  const edits: Edits = { added: [], ticks: new Map() };
  let found = 0;
  for (const text of now) {
    const [digest, boxes = ''] = before[found]?.split('.') ?? [];
    if (digestOf(text) !== digest) {
      edits.added.push({ text, after: found });
      continue;
    }
    found++;
    boxesIn(text).forEach(({ label, isTicked }, i) => {
      if (isTicked !== (boxes[i] === '1')) edits.ticks.set(label, isTicked);
    });
  }
  return found === before.length ? edits : undefined;
}

function markOf(block: string): string {
  const boxes = boxesIn(block).map(({ isTicked }) => Number(isTicked));
  return digestOf(block) + (boxes.length > 0 ? `.${boxes.join('')}` : '');
}

function digestIn(mark: string): string | undefined {
  return mark.split('.')[0];
}
