import { z } from 'zod';
import { parseJsonObject } from '../../../util/json.ts';
import { defused, defusedBody } from '../commit/defuse.ts';
import { marker } from '../status.ts';
import { shortSha } from '../text/format.ts';
import { paragraphs } from '../text/markdown.ts';
import { type Merged, mergeSections } from './merge.ts';
import { blocksOf, digestOf, gistOf, isOnlyImage, type Section, sectionsOf, textOf } from './sections.ts';

const START = marker('description');
const RECORD = /^<!-- lathe:written (\{.*\}) -->$/;
const OWN_CHECK = "Lathe's own check of commit";
/** Each costs room in the record, which must fit beside the longest description. */
const MAX_BLOCKS = 400;

/** How far the description can be trusted. */
const Standing = z.enum(['none', 'current', 'observed', 'changes', 'reverts', 'edited']);
type Standing = z.infer<typeof Standing>;

const STANDINGS: Record<Standing, string> = {
  none: '',
  current: 'The agent wrote the description above, and Lathe has not checked it.',
  observed: "Lathe wrote the description above from what it saw. The quoted words are the agent's.",
  changes: 'The agent wrote the description above for an earlier commit, so it may be out of date.',
  reverts: 'The agent wrote the description above for a commit that has been reverted since.',
  edited: 'The agent wrote the description above. The parts that people have edited may be out of date.',
};

/** Digests of what Lathe wrote, by which it tells people's edits. The pull request holds them, for any worker or user. */
const PullRecord = z.object({
  /** The run that opened it. */
  run: z.string(),
  /** These two are absent where a caller gave its own. */
  title: z.string().optional(),
  sections: z.record(z.string(), z.array(z.string())).optional(),
  note: z.string(),
  standing: Standing,
});
type PullRecord = z.infer<typeof PullRecord>;

export interface PullPage {
  title: string;
  body: string;
}

/** What Lathe has to say after a run. The texts are inert. */
export interface News {
  title?: string;
  description?: string;
  /** The description is Lathe's own. */
  isObserved?: boolean;
  /** Absent if nothing was pushed, and the last check stands. */
  check?: { commit: string; verdict: string; detail?: string };
  /** What the commit does to the description, if it comes with none. A merge of the base leaves it true. */
  effect: 'changes' | 'reverts' | 'none';
}

export interface Opening extends Pick<News, 'description' | 'isObserved' | 'check'> {
  runId: string;
  title: string;
  isCallersTitle: boolean;
  /** Before and after the agent's description. Lathe never rewrites these. */
  lead: string;
  closing: string;
}

/** How a pull request is to change, and what people's edits keep from changing. */
export interface Revision {
  edit: Partial<PullPage>;
  withheld: { title?: string; sections: Section[] };
}

/** A body, taken apart around the agent's description. */
interface Parts {
  lead: string;
  sections: Section[];
  /** Absent once someone has edited it, and it is theirs. */
  note?: string;
  closing: string;
  record: PullRecord;
  tail: string;
}

export function openingPage(opening: Opening): PullPage {
  const { runId, title, isCallersTitle, lead, description, closing } = opening;
  const { sections, written } = mergeSections([], {}, sectionsIn(description ?? '', { lead }));
  const standing = description === undefined ? 'none' : standingOfNew(opening);
  const note = noteText(opening.check, standing);
  const record: PullRecord = {
    standing,
    run: runId,
    title: isCallersTitle ? undefined : digestOf(title),
    sections: description === undefined ? undefined : written,
    note: digestOf(note),
  };
  return { title, body: bodyOf({ lead, sections, note, closing, record, tail: '' }) };
}

/** The run that opened a pull request. Undefined if it lacks Lathe's record. */
export function openerOf(body: string): string | undefined {
  return partsOf(body)?.record.run;
}

/** For whoever reads a description, and would name them as hidden text. */
export function withoutMarkers(body: string): string {
  return body
    .replace(/^<!-- lathe:(?:description|written \{[\w"{}[\]:,.-]*\}) -->(?:\r?\n){0,2}/gm, '')
    .trimEnd();
}

/** Undefined if the pull request lacks Lathe's record, so that nothing in it is known to be Lathe's. */
export function revisedPage(present: PullPage, news: News): Revision | undefined {
  const parts = partsOf(present.body);
  if (!parts) return undefined;
  const { record } = parts;
  const merged =
    record.sections && news.description !== undefined
      ? mergeSections(parts.sections, record.sections, sectionsIn(news.description, parts))
      : undefined;
  const standing = standingAfter(record, merged, news);
  const note = parts.note && noteText(news.check, standing, parts.note);
  const { title, withheld } = revisedTitle(present.title, record.title, news.title);
  const body = bodyOf({
    ...parts,
    sections: merged?.sections ?? parts.sections,
    note,
    record: {
      ...record,
      title: title ? digestOf(title) : record.title,
      sections: merged?.written ?? record.sections,
      note: note ? digestOf(note) : record.note,
      standing,
    },
  });
  return {
    edit: { ...(title && title !== present.title && { title }), ...(body !== present.body && { body }) },
    withheld: { title: withheld, sections: merged?.withheld ?? [] },
  };
}

function standingAfter(record: PullRecord, merged: Merged | undefined, news: News): Standing {
  const { effect } = news;
  if (merged) return merged.withheld.length > 0 ? 'edited' : standingOfNew(news);
  return record.sections && effect !== 'none' ? effect : record.standing;
}

function standingOfNew({ isObserved }: Pick<News, 'isObserved'>): Standing {
  return isObserved ? 'observed' : 'current';
}

function revisedTitle(
  present: string,
  written: string | undefined,
  wanted: string | undefined,
): { title?: string; withheld?: string } {
  if (!written || !wanted) return {};
  if (digestOf(present) === written) return { title: wanted };
  return digestOf(wanted) === written || gistOf(wanted) === gistOf(present) ? {} : { withheld: wanted };
}

/** Without what the agent has only repeated of the text around its description. */
function sectionsIn(description: string, { lead = '', closing, tail }: Partial<Parts>): Section[] {
  const gistsIn = (text: string): string[] => blocksOf(text)?.map((block) => gistOf(block.text)) ?? [];
  const [above, below] = [gistsIn(paragraphs(lead, defusedBody(lead))), gistsIn(paragraphs(closing, tail))];
  const isRepeated = (text: string): boolean =>
    below.includes(gistOf(text)) || gistOf(text).includes(gistOf(OWN_CHECK)) || isOnlyImage(text);
  const all = blocksOf(description) ?? [];
  const start = all.findIndex(({ text }) => !above.includes(gistOf(text)));
  const blocks = all.slice(start < 0 ? all.length : start).filter(({ text }) => !isRepeated(text));
  const cutShort = blocks.length > MAX_BLOCKS ? [{ text: '… (cut short)', isHeading: false }] : [];
  return sectionsOf([...blocks.slice(0, MAX_BLOCKS), ...cutShort]);
}

/** An alert, since an agent's Markdown cannot make one. */
function noteText(check: News['check'], standing: Standing, before = ''): string {
  const checked = check
    ? `${OWN_CHECK} \`${shortSha(check.commit)}\`: **${check.verdict}**. ${defused(check.detail ?? '')}`.trimEnd()
    : (before.split('\n').find((line) => line.includes(OWN_CHECK)) ?? '').replace(/^> /, '').trimEnd();
  return ['[!NOTE]', checked, STANDINGS[standing]].flatMap((line) => (line ? `> ${line}` : [])).join('\n');
}

function bodyOf({ lead, sections, note, closing, record, tail }: Parts): string {
  const written = `<!-- lathe:written ${JSON.stringify(record)} -->`;
  return paragraphs(lead, START, textOf(sections), note, closing, written, tail);
}

/** Goes by blocks, so that a marker in the agent's code is none. */
function partsOf(body: string): Parts | undefined {
  const blocks = blocksOf(body) ?? [];
  const start = blocks.findIndex(({ text }) => text === START);
  const end = blocks.findLastIndex(({ text }) => RECORD.test(text));
  const record = PullRecord.safeParse(parseJsonObject(RECORD.exec(blocks[end]?.text ?? '')?.[1] ?? '')).data;
  if (!record || start < 0 || end < start) return undefined;
  const between = (from: number, to?: number): string =>
    paragraphs(...blocks.slice(from, to).map(({ text }) => text));
  const note = blocks.findLastIndex(({ text }, i) => i > start && i < end && digestOf(text) === record.note);
  return {
    lead: between(0, start),
    sections: sectionsOf(blocks.slice(start + 1, note < 0 ? end : note)),
    note: blocks[note]?.text,
    closing: note < 0 ? '' : between(note + 1, end),
    record,
    tail: between(end + 1),
  };
}
