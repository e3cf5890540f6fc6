import { stringify } from 'yaml';
import { z } from 'zod';
import { excessIn, yamlIn } from '../../domain/policy/yaml-bounds.ts';
import { withPlainLineEnds } from './text.ts';

const FRONT_MATTER = /^\s*---[ \t]*\n((?:[^\n]*\n)*?)---[ \t]*(?:\n|$)/;
const MAX_CHARACTERS = 65_536;
const KEY = /^([\w-]+):(.*)$/s;
const Fields = z.record(z.string(), z.unknown());

export interface Page {
  fields: Record<string, unknown>;
  body: string;
}

/** People write front matter that is not YAML, such as a description with a colon, and the CLIs take it. */
export function readPage(saved: string): Page {
  const text = withPlainLineEnds(saved);
  const [head = '', yaml = ''] = FRONT_MATTER.exec(text.slice(0, MAX_CHARACTERS)) ?? [];
  const fields = Fields.safeParse(yamlIn(yaml)).data ?? fieldByField(yaml);
  return { fields, body: text.slice(head.length) };
}

function fieldByField(yaml: string): Page['fields'] {
  // The bounds hold for all fields together.
  const mayParse = !excessIn(yaml);
  const entries = yaml.split(/^(?=[\w-]+:)/m).flatMap((lines) => {
    const [, key, value = ''] = KEY.exec(lines) ?? [];
    if (!key) return [];
    const parsed = mayParse ? Fields.safeParse(yamlIn(lines)).data?.[key] : undefined;
    const words = value.replace(/^[ \t]*- /gm, '').trim();
    return [[key, parsed ?? words.replace(/\s+/g, ' ')]];
  });
  return Object.fromEntries(entries);
}

export function writePage({ fields, body }: Page): string {
  return `---\n${stringify(fields, { lineWidth: 0 })}---\n${body}`;
}

/** A field as one line of text, whether it is a word or a list. */
export function wordsOf(field: unknown): string {
  const items = [field].flat().filter((item) => typeof item === 'string' || typeof item === 'number');
  return items
    .join(', ')
    .replace(/\p{Cc}/gu, ' ')
    .trim();
}

/** Without one, Claude Code takes the first line. */
export function descriptionOf({ fields, body }: Page): string {
  return wordsOf(fields.description) || (/[^\s#].*/.exec(body)?.[0] ?? '');
}
