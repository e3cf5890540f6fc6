import { setImmediate } from 'node:timers/promises';
import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules as recommendedRules } from '@secretlint/secretlint-rule-preset-recommend';
import { isHarmless, masked } from './forms.ts';
import { SHORTEST_SECRET } from './placeholders.ts';
import { TOKEN_SECRET } from './token-secret.ts';

// The profiler has no switch, and keeps every mark for good: a server would grow with each scan.
secretLintProfiler.mark = () => {};

export interface Secret {
  value: string;
  kind: string;
}

/** A secret, and where a text has it. */
export interface Finding extends Secret {
  /** One of Lathe's own credentials, or of those that setup is given. */
  isOwn: boolean;
  /** Where it first occurs, counted from 1. */
  line: number;
  /** Safe to show, such as `ghp_****`. */
  masked: string;
}

interface Match extends Secret {
  index: number;
}

/** Forms that secretlint misses: Lathe's tokens, GitHub's long installation tokens, and keys inside JSON strings. */
const PATTERNS: Record<string, RegExp> = {
  'Lathe token': TOKEN_SECRET,
  'GitHub token': /ghs_[A-Za-z0-9._-]{36,}/g,
  // The first line of a long key, followed by dots, is how manuals show one.
  'private key':
    /-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\+[rn])+(?!(?:MII|b3Bl)[\w+/]{0,67}(?:\s|\\+[rn]){0,20}(?:\.\.\.|…))[A-Za-z0-9+/]{40}(?:[A-Za-z0-9+/=\s\\]*-----END [A-Z ]*PRIVATE KEY-----|[A-Za-z0-9+/=]*(?:(?:\r?\n|\\+[rn])+[A-Za-z0-9+/=]{20,})*)/g,
};

const RULES = recommendedRules
  // With this one, an agent could switch the scan off by a `secretlint-disable` comment.
  .filter(({ meta }) => meta.id !== '@secretlint/secretlint-rule-filter-comments')
  // This one goes by a file's fields, whatever is in them. A real key in such a file is left to `PATTERNS`.
  .filter(({ meta }) => meta.id !== '@secretlint/secretlint-rule-gcp');

type Rule = (typeof RULES)[number];
type Report = Parameters<Parameters<Rule['create']>[0]['report']>[0];

/** A string's escape or a terminal's colour code ends in a letter, which hides where the next word starts. */
const ESCAPE = /\\(?:[nrt]|u[0-9a-f]{4})|\[[\d;]{0,20}m/g;

/** These rules report a range that starts at the secret's name, and so stops short of its end. */
const MISPLACED = new Set(['AWSSecretAccessKey', 'Npmrc_authToken', 'PackageJSON_xOauthToken']);

/** In characters. secretlint takes many times a text's size in memory. None of its secrets is longer than the overlap. */
const [PIECE, OVERLAP] = [64 * 1024, 12 * 1024];

/** The part of the search that is quick enough for every log line. */
export function findObviousSecrets(text: string, known: readonly string[]): Match[] {
  const ours = known
    .filter((value) => value.length >= SHORTEST_SECRET)
    .map((value) => ({ value, kind: "one of Lathe's own secrets", index: text.indexOf(value) }))
    .filter(({ index }) => index >= 0);
  const matched = Object.entries(PATTERNS).flatMap(([kind, pattern]) =>
    Array.from(text.matchAll(pattern), ({ 0: value, index }) => ({ value, kind, index })),
  );
  return [...ours, ...matched];
}

/** Each secret once, in the order of the text. */
export async function findSecrets(text: string, known: readonly string[], path = 'text'): Promise<Finding[]> {
  const matches = new Map<string, Match>();
  const keep = (match: Match): unknown => matches.has(match.value) || matches.set(match.value, match);
  for (const match of findObviousSecrets(text, known)) {
    if (known.includes(match.value) || !isHarmless(match.value)) keep(match);
  }
  for (let start = 0; start < text.length; start += PIECE) {
    // Heartbeats and other runs get to run.
    if (start > 0) await setImmediate();
    for (const match of await lintPiece(pieceAt(text, start), path)) {
      keep({ ...match, index: start + match.index });
    }
  }
  const lineAt = lineCounter(text);
  return [...matches.values()]
    .sort((a, b) => a.index - b.index)
    .map(({ value, kind, index }) => {
      const isOwn = holdsOwn(value, known);
      return { value, kind, isOwn, line: lineAt(index), masked: masked(isOwn ? '' : value) };
    });
}

function holdsOwn(value: string, known: readonly string[]): boolean {
  const isKnown = known.some((secret) => secret.length >= SHORTEST_SECRET && value.includes(secret));
  return isKnown || value.search(TOKEN_SECRET) >= 0;
}

/** Must be asked in rising order. */
function lineCounter(text: string): (index: number) => number {
  let [line, end] = [1, text.indexOf('\n')];
  return (index) => {
    for (; end >= 0 && end < index; end = text.indexOf('\n', end + 1)) line += 1;
    return line;
  };
}

/** Half a harmless URL could pass for a secret, so a piece ends with a whole word where it can. */
function pieceAt(text: string, start: number): string {
  const end = start + PIECE + OVERLAP;
  const restOfWord = /^\S*/.exec(text.slice(end, end + OVERLAP))?.[0] ?? '';
  return text.slice(start, end + restOfWord.length);
}

async function lintPiece(text: string, path: string): Promise<Match[]> {
  const spaced = text.replace(ESCAPE, '$& ');
  const found = [...(await lint(text, path)), ...(spaced === text ? [] : await lint(spaced, path))];
  return found
    .map((secret) => ({ ...secret, index: text.indexOf(secret.value) }))
    .filter(({ index }) => index >= 0);
}

/** The rules take all up to the next space, which may be code that an approver must see. */
function upToEndOfUrl(value: string): string {
  return /^[\w+:]+\/\/[^@]*@[^'"`;()<>]*/.exec(value)?.[0] ?? value;
}

async function lint(text: string, path: string): Promise<Secret[]> {
  // secretlint drops a byte order mark before it counts, and would shift every range.
  const content = text.replace(/^\uFEFF/, '');
  const found: Secret[] = [];
  // Taken straight from the rules, since secretlint would compare each report with every other.
  function report({ range, message: { messageId: kind, data = {} } }: Report): void {
    // After an empty `_authToken=`, the rule takes the next line for the token.
    const value = MISPLACED.has(kind)
      ? String(Object.values(data)[0]).replace(/\n.*/, '').trimEnd()
      : upToEndOfUrl(content.slice(...range));
    if (!isHarmless(value)) found.push({ value, kind });
  }
  const rules = RULES.map((rule) => {
    const create: Rule['create'] = (context, options) => rule.create({ ...context, report }, options);
    return { id: rule.meta.id, rule: { ...rule, create } };
  });
  await lintSource({
    source: { content, filePath: path, ext: /\.\w+$/.exec(path)?.[0], contentType: 'text' },
    options: { config: { rules }, noPhysicFilePath: true },
  });
  return found;
}
