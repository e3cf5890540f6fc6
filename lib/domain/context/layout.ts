import type { InputPart } from '../intent/payload.ts';
import { paragraphs } from '../messages/text/markdown.ts';
import { type Entry, fairShares, fittedText, wholeText } from './fit.ts';

/** One thing that the agent is given, such as an issue with its discussion. */
export interface Part {
  /** What the approver and the agent know it by. */
  source: string;
  /** Its name in the context folder, where it goes if the text has no room for all of it. */
  file: string;
  entries: Entry[];
  /** The most of the text that it may take, however much room there is. */
  maxBytes?: number;
  /** An attached file's own content, which is in the folder in any case. */
  original?: string;
}

export interface Section {
  heading: string;
  /** The request is about it, so it gets room first. */
  isFocus: boolean;
  parts: Part[];
}

export interface Layout {
  /** The text of each section that has any. */
  texts: Map<Section, string>;
  parts: InputPart[];
  /** By path in `.lathe/`. */
  files: Record<string, string>;
  leftOut: string[];
}

/** Of all the files that Lathe writes for one request. Attached files have a limit of their own. */
const FILES_BYTES = 2_000_000;
/** Of the room, what the background may keep however long the focus is. */
const BACKGROUND_SHARE = 1 / 4;

/** Shares the room among the parts. One that is not in the text whole gets a file. */
export function layOut(sections: Section[], room: number): Layout {
  const all = sections.flatMap((section) =>
    section.parts.map((part) => {
      const whole = wholeText(part.entries);
      const bytes = Buffer.byteLength(whole);
      return { section, part, whole, bytes, wanted: Math.min(bytes + 2, part.maxBytes ?? bytes + 2) };
    }),
  );
  const headings = sum(sections.map(({ heading, parts }) => (parts[0] ? Buffer.byteLength(heading) + 4 : 0)));
  const wants = (isFocus: boolean): number[] =>
    all.map(({ section, wanted }) => (section.isFocus === isFocus ? wanted : 0));
  const kept = Math.min(sum(wants(false)), Math.floor(room * BACKGROUND_SHARE));
  const focus = fairShares(wants(true), room - headings - kept);
  const background = fairShares(wants(false), room - headings - sum(focus));
  const fileShares = fairShares(
    all.map(({ bytes }) => bytes),
    FILES_BYTES,
  );

  const layout: Layout = { texts: new Map(), parts: [], files: {}, leftOut: [] };
  for (const [index, { section, part, whole, bytes }] of all.entries()) {
    const share = (section.isFocus ? focus : background)[index] ?? 0;
    const fileShare = fileShares[index] ?? 0;
    const path = `context/${part.file}`;
    const isWhole = bytes + 2 <= share;
    const isCut = part.original === undefined && bytes > fileShare;
    const content =
      part.original ?? (isWhole ? undefined : isCut ? fittedText(part.entries, fileShare) : whole);
    const text = isWhole ? whole : excerptOf(part, path, share);
    if (text) layout.texts.set(section, paragraphs(layout.texts.get(section) ?? section.heading, text));
    if (content !== undefined) layout.files[path] = content;
    if (isCut) layout.leftOut.push(`some of ${part.source}, for lack of room`);
    layout.parts.push({
      source: part.source,
      bytes: Buffer.byteLength(content ?? whole),
      ...(content !== undefined && { path }),
    });
  }
  return layout;
}

function excerptOf({ entries }: Part, path: string, maxBytes: number): string {
  const notice = `That is an excerpt. The rest is in \`.lathe/${path}\`.`;
  const excerpt = fittedText(entries, maxBytes - notice.length - 4);
  return excerpt && paragraphs(excerpt, notice);
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
