import { posix } from 'node:path';
import type { TestResult } from './results.ts';

/** A side is absent where there is no such file. */
export interface EditedFile {
  path: string;
  before?: string;
  after?: string;
}

/** The words of a test's source, without its name. */
export type Body = string[];

export interface TestSource {
  /** A test may be found in several places, or in none. */
  bodiesOf(test: TestResult): Body[];
  /** Its name stands in the source as the runner gave it. */
  isWrittenOut(test: TestResult): boolean;
}

const MAX_LINE_LENGTH = 1000;
const MAX_BODY_LINES = 200;
const MAX_PLACES = 20;
const MAX_TEMPLATES = 200;

const NAME = /(['"`])((?:\\.|(?!\1)[^\\]){1,300})\1|\b(?:fn|func|fun|function|def|void|Task) +(\w+)/g;
const PLACEHOLDER = /%[a-z#]|\$?\{[^{}]*\}|\$\w+/;

/** Finds tests in one side of a patch by the names that their runner gave, so it needs to know no language. */
export function sourceOf(files: EditedFile[], side: 'before' | 'after'): TestSource {
  const places = new Map<string, (() => Body)[]>();
  const templates = new Set<string>();
  function note(name: string, body: () => Body): void {
    const known = places.get(keyOf(name)) ?? [];
    let words: Body | undefined;
    const once = (): Body => {
      words ??= body();
      return words;
    };
    if (known.length < MAX_PLACES) places.set(keyOf(name), [...known, once]);
    if (PLACEHOLDER.test(name) && templates.size < MAX_TEMPLATES) templates.add(name);
  }

  for (const { path, [side]: text } of files) {
    if (text === undefined) continue;
    const lines = text.split('\n').map((line) => line.slice(0, MAX_LINE_LENGTH));
    // A script, or a file of test data, gives a test its name.
    note(posix.parse(path).name, () => wordsOf(lines.slice(0, MAX_BODY_LINES)));
    for (const [number, line] of lines.entries()) {
      for (const { 0: whole, 2: quoted, 3: declared = '', index } of line.matchAll(NAME)) {
        note(quoted ?? declared, () => bodyAt(lines, number, index + whole.length));
      }
    }
  }

  function literally(name: string): (() => Body)[] | undefined {
    const withoutArguments = name.replace(/[[(].*/s, '');
    return [name, withoutArguments, posix.parse(name).name]
      .map((each) => places.get(keyOf(each)))
      .find(Boolean);
  }

  const found = new Map<string, Body[]>();
  return {
    isWrittenOut: ({ name }) => places.has(keyOf(name)),
    bodiesOf({ name }) {
      if (!found.has(name)) {
        const template = [...templates].find((each) => fits(name, each));
        const bodies = literally(name) ?? (template ? literally(template) : undefined) ?? [];
        found.set(
          name,
          bodies.map((body) => body()),
        );
      }
      return found.get(name) ?? [];
    },
  };
}

/** From 0 to 1: the share of their words that both have. */
export function likeness(one: Body, other: Body): number {
  const counts = new Map<string, number>();
  for (const word of one) counts.set(word, (counts.get(word) ?? 0) + 1);
  const shared = other.filter((word) => {
    const left = counts.get(word) ?? 0;
    counts.set(word, left - 1);
    return left > 0;
  });
  return (2 * shared.length) / (one.length + other.length) || 0;
}

/** Go writes the spaces in a name as underscores. */
function keyOf(name: string): string {
  return name.replaceAll('\\', '').trim().replace(/\s/g, '_');
}

function fits(name: string, template: string): boolean {
  const parts = template.split(PLACEHOLDER).map(keyOf).filter(Boolean);
  return parts.join('').length >= 3 && parts.every((part) => keyOf(name).includes(part));
}

/** The rest of the line, and those indented below it. In a table's row, the name has the rest beside it. */
function bodyAt(lines: string[], number: number, column: number): Body {
  const [first = '', ...below] = lines.slice(number, number + MAX_BODY_LINES);
  const upTo = (indent: number): Body => {
    const end = below.findIndex((line) => /\w/.test(line) && line.search(/\S/) < indent);
    return wordsOf([first.slice(column), ...below.slice(0, end < 0 ? undefined : end)]);
  };
  const nested = upTo(first.search(/\S/) + 1);
  return nested.length > 0 ? nested : upTo(first.search(/\S/));
}

function wordsOf(lines: string[]): Body {
  return lines.join('\n').match(/[\p{L}\p{N}_]+/gu) ?? [];
}
