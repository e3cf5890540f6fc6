import { sha256 } from '../../../util/digest.ts';
import { proseParser } from '../text/prose.ts';

const parseBlocks = proseParser(['inline']);
const CHECKBOX = /^([ \t]*(?:[-*+]|\d{1,9}[.)]) +)\[([ xX])\](.*)/gm;
/** As a person writes one, and as an agent is shown it. */
const IMAGE = /!\[[^[\]]*\]\([^()]*\)|\\?<img\b[^<>]*>|\(image\)/gi;

/** A paragraph, a whole list, a table or the like, as it was typed. */
export interface Block {
  text: string;
  isHeading: boolean;
}

/** A heading and what stands under it. The first has no heading. */
export interface Section {
  /** The same for the same heading, in any version of a description. */
  key: string;
  heading: string;
  blocks: string[];
}

/** No line is lost, even one that is not rendered. Undefined if the text is nested too deeply to be read. */
export function blocksOf(markdown: string): Block[] | undefined {
  const lines = markdown.split(/\r\n?|\n/);
  const tokens = parseBlocks(markdown)?.filter(({ level, map }) => level === 0 && map);
  if (!tokens) return undefined;
  const starts = tokens.map(({ type, map }) => ({ line: map?.[0] ?? 0, isHeading: type === 'heading_open' }));
  return [{ line: 0, isHeading: false }, ...starts]
    .map(({ line, isHeading }, i) => ({
      text: lines.slice(line, starts[i]?.line).join('\n').trimEnd(),
      isHeading,
    }))
    .filter(({ text }) => text);
}

export function sectionsOf(blocks: Block[]): Section[] {
  const sections: Section[] = [{ key: '', heading: '', blocks: [] }];
  const seen = new Map<string, number>();
  for (const { text, isHeading } of blocks) {
    if (!isHeading) {
      sections.at(-1)?.blocks.push(text);
      continue;
    }
    const name = gistOf(text);
    seen.set(name, (seen.get(name) ?? 0) + 1);
    sections.push({ key: digestOf(`${name} ${seen.get(name)}`), heading: text, blocks: [] });
  }
  return sections;
}

export function textOf(sections: Section[]): string {
  return sections
    .flatMap(({ heading, blocks }) => [heading, ...blocks])
    .filter(Boolean)
    .join('\n\n');
}

/** The same whichever boxes are ticked, and whatever an editor did to the ends of lines. */
export function digestOf(text: string): string {
  const lines = text.replace(CHECKBOX, '$1[ ]$3').split('\n');
  return sha256(lines.map((line) => line.trimEnd()).join('\n')).slice(0, 8);
}

/** The words alone, by which a person's text is known again when an agent repeats it. */
export function gistOf(text: string): string {
  return text
    .replace(CHECKBOX, '$3')
    .replace(IMAGE, '')
    .replace(/\bissue\b|[^\p{L}\p{N}]/giu, '')
    .toLowerCase();
}

export function isOnlyImage(block: string): boolean {
  return !block.replace(IMAGE, '').trim();
}

export function boxesIn(block: string): { label: string; isTicked: boolean }[] {
  return Array.from(block.matchAll(CHECKBOX), ([, , mark, label = '']) => ({
    label: gistOf(label),
    isTicked: mark !== ' ',
  }));
}

/** `ticks` says, by label, which boxes to tick and which to clear. */
export function withTicks(block: string, ticks: Map<string, boolean>): string {
  return block.replace(CHECKBOX, (line, bullet: string, _mark: string, label: string) => {
    const isTicked = ticks.get(gistOf(label));
    return isTicked === undefined ? line : `${bullet}[${isTicked ? 'x' : ' '}]${label}`;
  });
}
