import {
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml';
import type { z } from 'zod';
import { findLookalike } from './lookalikes.ts';
import {
  characterProblem,
  namesBySection,
  type PolicyProblem,
  problemsOf,
  shown,
  sizeProblem,
} from './policy-problem.ts';
import { type Excess, excessIn } from './yaml-bounds.ts';

const MAX_ALIASES = 20;
/** Counted in YAML nodes. The deepest setting has nine above it. */
const MAX_DEPTH = 12;
const TOO_DEEP = 'This is nested more deeply than any setting.';

const EXCESS: Record<Excess['kind'], string> = {
  depth: TOO_DEEP,
  aliases: 'The file has too many aliases. Write the values out.',
  parts: 'The file has too many lines and values by here. Shorten it.',
};

const SYNTAX: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'This line is indented with a tab. YAML takes only spaces.',
  MULTIPLE_DOCS: 'A second YAML document starts here. Delete the --- or ... line.',
};

/** A kind of YAML file that people write by hand. */
export interface YamlFormat<T> {
  schema: z.ZodType<T>;
  maxBytes: number;
  /** Keys whose values are sentences, which may be wrapped and have any punctuation. */
  prose?: string[];
  /** Sections whose values are text as it was typed, so that 1.10 and 007 stay what they are. */
  verbatim?: string[];
}

interface Yaml {
  value: unknown;
  /** The line of a key or list item, or else of the nearest thing around it. */
  lineOf(path: PropertyKey[]): number;
}

interface Mistake {
  offset: number;
  message: string;
}

/** What a file holds, or its problems in the order of their lines. */
export function parseYaml<T>(
  bytes: Uint8Array,
  { schema, maxBytes, prose = [], verbatim = [] }: YamlFormat<T>,
): { data: T; lineOf: Yaml['lineOf'] } | { problems: PolicyProblem[] } {
  if (bytes.length > maxBytes) return { problems: [sizeProblem(maxBytes)] };
  // The parser would let a comment run on past a lone CR, and swallow the settings after it.
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
  const unreadable = characterProblem(text);
  if (unreadable) return { problems: [unreadable] };
  const excess = excessIn(text);
  if (excess) {
    const line = text.slice(0, excess.offset).split('\n').length;
    return { problems: [{ line, key: '', message: EXCESS[excess.kind] }] };
  }
  const yaml = readYaml(text, prose, verbatim);
  if ('problems' in yaml) return yaml;

  const { value, lineOf } = yaml;
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return { data: result.data, lineOf };
  const names = namesBySection(schema);
  const problems = result.error.issues.flatMap((issue) => problemsOf(issue, lineOf, names));
  return { problems: problems.sort((a, b) => a.line - b.line) };
}

/** Refuses what is not YAML, and also what YAML would read otherwise than its writer meant. */
function readYaml(text: string, prose: string[], verbatim: string[]): Yaml | { problems: PolicyProblem[] } {
  const lineCounter = new LineCounter();
  const options = { lineCounter, schema: 'core', uniqueKeys: false, prettyErrors: false } as const;
  const document = parseDocument(text, { ...options, logLevel: 'error' });
  const lineAt = (offset: number): number => lineCounter.linePos(Math.min(offset, text.length - 1)).line || 1;

  const problems: PolicyProblem[] = [];
  const anchors = new Set<string | undefined>();
  const [error] = document.errors;
  // One syntax error brings on others. Lookalikes are still sought, since they are often its cause.
  visit(document, {
    Node(place, node, ancestors) {
      anchors.add(node.anchor);
      const isProse = place !== 'key' && prose.includes(keyOf(ancestors));
      const isTooDeep = ancestors.length > MAX_DEPTH;
      const mistake = isTooDeep
        ? { offset: startOf(node), message: TOO_DEEP }
        : (lookalikeIn(node, text, isProse) ??
          misreading(node, anchors) ??
          repetition(node, ancestors) ??
          (isProse ? cutShort(node, text) : undefined) ??
          (error ? undefined : runOn(node, text, isProse)));
      if (mistake)
        problems.push({ line: lineAt(mistake.offset), key: keyOf(ancestors), message: mistake.message });
      return isTooDeep ? visit.BREAK : undefined;
    },
  });
  if (error) {
    const line = lineAt(error.pos[0]);
    const isExplained =
      error.code !== 'TAB_AS_INDENT' && problems.some((problem) => problem.line <= line + 1);
    if (!isExplained) return { problems: [{ line, key: '', message: syntaxMessage(error, text) }] };
  }
  if (problems.length > 0) return { problems };

  for (const section of verbatim) keepAsTyped(document.get(section));
  try {
    const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
    return { value, lineOf: (path) => lineAt(offsetOf(document.contents, path) ?? 0) };
  } catch {
    return { problems: [{ line: 1, key: '', message: EXCESS.aliases }] };
  }
}

function keepAsTyped(section: unknown): void {
  for (const { value } of isMap(section) ? section.items : []) {
    if (isScalar(value)) value.value = value.source;
  }
}

function syntaxMessage({ code, message, pos }: YAMLError, text: string): string {
  if (text.startsWith('```', pos[0])) return 'This is a Markdown code fence. Delete the ``` lines.';
  if (text.startsWith('@', pos[0])) return 'A value that starts with @ must be put in quotes.';
  if (text.startsWith('[bot]', pos[0]))
    return 'Between [ and ], a name that ends in [bot] must be put in quotes.';
  const advice = 'Check the indentation, the quotes, and the space after each colon.';
  return SYNTAX[code] ?? `This is not valid YAML (${shown(message)}). ${advice}`;
}

/** In a sentence, only the first character of a line can have been meant as YAML's own punctuation. */
function lookalikeIn(node: Node, text: string, isProse: boolean): Mistake | undefined {
  const source = unquotedSource(node, text);
  const blanked = (_: string, start: string, rest: string): string => start + ' '.repeat(rest.length);
  const found = findLookalike(isProse ? source.replace(/^( *.)(.*)/gm, blanked) : source);
  if (!found) return undefined;
  const message = `There is ${found.name} here. ${found.fix}. If it belongs to the value, put the value in straight quotes.`;
  return { offset: startOf(node) + found.index, message };
}

/** `*.pem` and `!keep` are patterns to a person, but an alias and a tag to YAML. */
function misreading(node: Node, anchors: Set<string | undefined>): Mistake | undefined {
  const sign = node.tag ? '!' : isAlias(node) && !anchors.has(node.source) ? '*' : undefined;
  if (!sign) return undefined;
  return { offset: startOf(node), message: `A value that starts with ${sign} must be put in quotes.` };
}

function repetition(node: Node, ancestors: readonly unknown[]): Mistake | undefined {
  const [map, pair] = ancestors.slice(-2);
  if (!isMap(map) || !isPair(pair) || pair.key !== node) return undefined;
  if (!isScalar(node)) return { offset: startOf(node), message: 'A setting’s name must be a plain word.' };
  const first = map.items.find(({ key }) => isScalar(key) && key.value === node.value);
  if (first === pair) return undefined;
  return { offset: startOf(node), message: 'This is set twice. Merge the two, or delete one.' };
}

/** YAML joins a list item and an over-indented next one into a single value. */
function runOn(node: Node, text: string, isProse: boolean): Mistake | undefined {
  if (!(isProse ? /\n *-/ : /\n/).test(unquotedSource(node, text))) return undefined;
  const message = 'This value runs on into the next line. Check that line’s indentation, colon or dash.';
  return { offset: startOf(node), message };
}

/** To YAML, `see #12 first` ends after `see`. */
function cutShort(node: Node, text: string): Mistake | undefined {
  const end = node.range?.[1] ?? 0;
  if (!unquotedSource(node, text) || !/^ #\w/.test(text.slice(end, end + 3))) return undefined;
  const message = 'YAML drops all from the # on. Put the value in quotes, or a space after a comment’s #.';
  return { offset: end, message };
}

function unquotedSource(node: Node, text: string): string {
  return isScalar(node) && node.type === 'PLAIN' ? text.slice(startOf(node), node.range?.[1]) : '';
}

function startOf(node: Node): number {
  return node.range?.[0] ?? 0;
}

function keyOf(ancestors: readonly unknown[]): string {
  const names = ancestors.filter(isPair).map(({ key }) => (isScalar(key) ? String(key.value) : ''));
  // A key that is itself garbled would only distract from the message.
  return names.every((name) => /^[\w-]+$/.test(name)) ? shown(names.join('.')) : '';
}

function offsetOf(node: unknown, [step, ...rest]: PropertyKey[]): number | undefined {
  if (step === undefined) return undefined;
  const pair = isMap(node)
    ? node.items.find(({ key }) => isScalar(key) && String(key.value ?? '') === step)
    : undefined;
  const item = isSeq(node) ? node.items[Number(step)] : undefined;
  const here = pair?.key ?? item;
  return offsetOf(pair?.value ?? item, rest) ?? (isNode(here) ? startOf(here) : undefined);
}
