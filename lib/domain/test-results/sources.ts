import { posix } from 'node:path';
import { subtract } from '../../util/multiset.ts';
import type { TestResult } from './results.ts';

/** A file before and after a patch. A side is absent where there is no such file. */
export interface EditedFile {
  path: string;
  before?: string;
  after?: string;
}

/** A test's source. */
export interface Body {
  /** Its name as it is written there, which may be a template. */
  title: string;
  /** The names, values and operators of each line after that. */
  lines: string[][];
  /** How many those are in all. */
  size: number;
}

interface TestSource {
  /** A test may be found in several places, or in none. */
  bodiesOf(test: TestResult): Body[];
  /** Its name stands in the source as the runner gave it. */
  isWrittenOut(test: TestResult): boolean;
}

interface Line {
  text: string;
  indent: number;
  hasWord: boolean;
  /** Kept once read, since a line may lie in the bodies of many tests. */
  tokens?: string[];
}

const MAX_LINE_LENGTH = 1000;
const MAX_BODY_LINES = 200;
const MAX_PLACES = 10;
const MAX_TEMPLATES = 200;

const NAME = /(['"`])((?:\\.|(?!\1)[^\\]){1,300})\1|\b(?:fn|func|fun|function|def|void|Task) +(\w+)/g;
const PLACEHOLDER = /%[a-z#]|\$?\{[^{}]*\}|\$\w+/;
const TOKEN = /[\p{L}\p{N}_]+|[-+*/<>!&|%]/gu;

/** Finds tests in one side of a patch by the names that their runner gave, so it needs to know no language. */
export function sourceOf(files: EditedFile[], side: 'before' | 'after'): TestSource {
  const places = new Map<string, (() => Body)[]>();
  const templates = new Set<string>();
  function note(title: string, linesOf: () => string[][]): void {
    const known = places.get(keyOf(title)) ?? [];
    if (known.length < MAX_PLACES) places.set(keyOf(title), [...known, () => bodyOf(title, linesOf())]);
    if (PLACEHOLDER.test(title) && templates.size < MAX_TEMPLATES) templates.add(title);
  }

  for (const { path, [side]: text } of files) {
    if (text === undefined) continue;
    const lines = text.split('\n').map(readLine);
    // A script, or a file of test data, gives a test its name.
    note(posix.parse(path).name, () => tokensOf(lines.slice(0, MAX_BODY_LINES)));
    for (const [number, { text: line }] of lines.entries()) {
      for (const { 0: whole, 2: quoted, 3: declared = '', index } of line.matchAll(NAME)) {
        note(quoted ?? declared, () => linesAt(lines, number, index + whole.length));
      }
    }
  }

  function bodiesNamed(name: string): Body[] {
    const title =
      [...spellingsOf(name), posix.parse(name).name].find((each) => places.has(keyOf(each))) ??
      [...templates].find((template) => fitting(template)(keyOf(name)));
    return (title && places.get(keyOf(title))?.map((body) => body())) || [];
  }

  const found = new Map<string, Body[]>();
  return {
    isWrittenOut: ({ name }) => places.has(keyOf(name)),
    bodiesOf({ name }) {
      const bodies = found.get(name) ?? bodiesNamed(name);
      found.set(name, bodies);
      return bodies;
    },
  };
}

/** Finds the tests to which a runner gave a name that is written in a source, perhaps as a template. */
export function namesakesAmong(tests: TestResult[]): (title: string) => TestResult[] {
  const byName = new Map<string, TestResult[]>();
  for (const test of tests) {
    for (const key of new Set(spellingsOf(test.name).map(keyOf))) {
      if (!byName.get(key)?.push(test)) byName.set(key, [test]);
    }
  }
  let templates = 0;
  return (title) => {
    const same = title ? byName.get(keyOf(title)) : [];
    if (same || !PLACEHOLDER.test(title) || ++templates > MAX_TEMPLATES) return same ?? [];
    const isFilledIn = fitting(title);
    return [...byName].flatMap(([key, named]) => (isFilledIn(key) ? named : []));
  };
}

/** Whether the new body has every line of the old one, or differs only in where its lines break. */
export function keepsAllOf(old: Body, now: Body): boolean {
  const lines = new Set(now.lines.map(String));
  const hasEveryLine = old.lines.length > 0 && old.lines.every((line) => lines.has(String(line)));
  return hasEveryLine || String(old.lines) === String(now.lines);
}

/** From 0 to 1: the share of their tokens that both have. */
export function likeness(one: Body, other: Body): number {
  const [ours, theirs] = [one.lines.flat(), other.lines.flat()];
  return (2 * countShared(ours, theirs)) / (ours.length + theirs.length) || 0;
}

/** From 0 to 1: the share of a file's tokens that an edit has left in it. */
export function shareKept({ before = '', after = '' }: EditedFile): number {
  const tokens = before.match(TOKEN) ?? [];
  return tokens.length > 0 ? countShared(tokens, after.match(TOKEN) ?? []) / tokens.length : 1;
}

function countShared(ours: string[], theirs: string[]): number {
  return theirs.length - subtract(theirs, ours).length;
}

/** Go writes the spaces in a name as underscores. */
function keyOf(name: string): string {
  return name.replaceAll('\\', '').trim().replace(/\s/g, '_');
}

/** As it may stand in a source: without its arguments, or without what Ruby's `test "adds"` puts before it. */
function spellingsOf(name: string): string[] {
  return [name, name.replace(/[[(].*/s, ''), name.replace(/^test(_|: )/, '')];
}

function fitting(template: string): (key: string) => boolean {
  const parts = template.split(PLACEHOLDER).map(keyOf).filter(Boolean);
  const isTelling = parts.join('').length >= 3;
  return (key) => isTelling && parts.every((part) => key.includes(part));
}

function bodyOf(title: string, lines: string[][]): Body {
  return { title, lines, size: lines.reduce((sum, line) => sum + line.length, 0) };
}

function readLine(whole: string): Line {
  const text = whole.slice(0, MAX_LINE_LENGTH);
  return { text, indent: text.search(/\S/), hasWord: /\w/.test(text) };
}

/** The rest of the line, and those indented below it. In a table's row, the name has the rest beside it. */
function linesAt(lines: Line[], number: number, column: number): string[][] {
  const [first = readLine(''), ...below] = lines.slice(number, number + MAX_BODY_LINES);
  const upTo = (indent: number): string[][] => {
    const end = below.findIndex((line) => line.hasWord && line.indent < indent);
    return tokensOf([readLine(first.text.slice(column)), ...below.slice(0, end < 0 ? undefined : end)]);
  };
  const nested = upTo(first.indent + 1);
  return nested.length > 0 ? nested : upTo(first.indent);
}

function tokensOf(lines: Line[]): string[][] {
  for (const line of lines)
    line.tokens ??= /[\p{L}\p{N}]/u.test(line.text) ? (line.text.match(TOKEN) ?? []) : [];
  return lines.map(({ tokens = [] }) => tokens).filter((tokens) => tokens.length > 0);
}
