import {
  type Document,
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
import { type PolicyFault, shown } from './policy-fault.ts';
import { findLookalike } from './policy-lookalikes.ts';

const MAX_ALIASES = 20;
/** Counted in YAML nodes. The deepest setting has six above it. */
const MAX_DEPTH = 12;
const TOO_DEEP = 'This is nested more deeply than any setting.';

const SYNTAX: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'This line is indented with a tab. YAML takes only spaces.',
  MULTIPLE_DOCS: 'A second YAML document starts here. Delete the --- or ... line.',
  RESOURCE_EXHAUSTION: TOO_DEEP,
};

export interface PolicyYaml {
  value: unknown;
  /** The line of a key or list item, or else of the nearest thing around it. */
  lineOf(path: PropertyKey[]): number;
}

interface Slip {
  offset: number;
  message: string;
}

/** Refuses what is not YAML, and also what YAML would read otherwise than its writer meant. */
export function readYaml(text: string): PolicyYaml | { faults: PolicyFault[] } {
  const lineCounter = new LineCounter();
  const options = { lineCounter, schema: 'core', uniqueKeys: false, prettyErrors: false } as const;
  const document = parseDocument(text, { ...options, logLevel: 'error' });
  const lineAt = (offset: number): number => lineCounter.linePos(Math.min(offset, text.length - 1)).line || 1;

  const faults: PolicyFault[] = [];
  const [error] = document.errors;
  // One syntax error brings on others. Lookalikes are still sought, since they are often its cause.
  visit(document, {
    Node(_, node, ancestors) {
      const isTooDeep = ancestors.length > MAX_DEPTH;
      const slip = isTooDeep
        ? { offset: startOf(node), message: TOO_DEEP }
        : (lookalikeIn(node, text) ??
          misreading(node, document) ??
          repetition(node, ancestors) ??
          (error ? undefined : runOn(node, text)));
      if (slip) faults.push({ line: lineAt(slip.offset), key: keyOf(ancestors), message: slip.message });
      return isTooDeep ? visit.BREAK : undefined;
    },
  });
  if (error) {
    const line = lineAt(error.pos[0]);
    const isExplained = error.code !== 'TAB_AS_INDENT' && faults.some((fault) => fault.line <= line + 1);
    if (!isExplained) return { faults: [{ line, key: '', message: syntaxMessage(error, text) }] };
  }
  if (faults.length > 0) return { faults };

  try {
    const value: unknown = document.toJS({ maxAliasCount: MAX_ALIASES });
    return { value, lineOf: (path) => lineAt(offsetOf(document.contents, path) ?? 0) };
  } catch {
    return {
      faults: [{ line: 1, key: '', message: 'The file has too many aliases. Write the values out.' }],
    };
  }
}

function syntaxMessage({ code, message, pos }: YAMLError, text: string): string {
  if (text.startsWith('```', pos[0])) return 'This is a Markdown code fence. Delete the ``` lines.';
  const advice = 'Check the indentation, the quotes, and the space after each colon.';
  return SYNTAX[code] ?? `This is not valid YAML (${shown(message)}). ${advice}`;
}

function lookalikeIn(node: Node, text: string): Slip | undefined {
  const found = findLookalike(unquotedSource(node, text));
  if (!found) return undefined;
  const message = `There is ${found.name} here. ${found.mend}. If it belongs to the value, put the value in straight quotes.`;
  return { offset: startOf(node) + found.index, message };
}

/** `*.pem` and `!keep` are patterns to a person, but an alias and a tag to YAML. */
function misreading(node: Node, document: Document): Slip | undefined {
  const sign = node.tag ? '!' : isAlias(node) && !node.resolve(document) ? '*' : undefined;
  if (!sign) return undefined;
  return { offset: startOf(node), message: `A value that starts with ${sign} must be put in quotes.` };
}

function repetition(node: Node, ancestors: readonly unknown[]): Slip | undefined {
  const [map, pair] = ancestors.slice(-2);
  if (!isMap(map) || !isPair(pair) || pair.key !== node) return undefined;
  if (!isScalar(node)) return { offset: startOf(node), message: 'A setting’s name must be a plain word.' };
  const first = map.items.find(({ key }) => isScalar(key) && key.value === node.value);
  if (first === pair) return undefined;
  return { offset: startOf(node), message: 'This is set twice. Merge the two, or delete one.' };
}

/** YAML joins a list item and an over-indented next one into a single value. */
function runOn(node: Node, text: string): Slip | undefined {
  if (!unquotedSource(node, text).includes('\n')) return undefined;
  const message = 'This value runs on into the next line. Check that line’s indentation, colon or dash.';
  return { offset: startOf(node), message };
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
