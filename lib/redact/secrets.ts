import { setImmediate } from 'node:timers/promises';
import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules as recommendedRules } from '@secretlint/secretlint-rule-preset-recommend';
import { TOKEN_SECRET } from './token-secret.ts';

// The profiler has no switch, and keeps every mark for good: a server would grow with each scan.
secretLintProfiler.mark = () => {};

export interface Secret {
  value: string;
  kind: string;
}

/** Forms that secretlint misses: Lathe's tokens, GitHub's long installation tokens, and keys inside JSON strings. */
const PATTERNS: Record<string, RegExp> = {
  'Lathe token': TOKEN_SECRET,
  'GitHub token': /ghs_[A-Za-z0-9._-]{36,}/g,
  'private key':
    /-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\+[rn])+[A-Za-z0-9+/]{40}(?:[A-Za-z0-9+/=\s\\]*-----END [A-Z ]*PRIVATE KEY-----|[A-Za-z0-9+/=]*(?:(?:\r?\n|\\+[rn])+[A-Za-z0-9+/=]{20,})*)/g,
};

const SECRETLINT_CONFIG = {
  rules: recommendedRules
    // With this one, an agent could switch the scan off by a `secretlint-disable` comment.
    .filter(({ meta }) => meta.id !== '@secretlint/secretlint-rule-filter-comments')
    .map((rule) => ({ id: rule.meta.id, rule })),
};

/** A string's escape or a terminal's colour code ends in a letter, which hides where the next word starts. */
const ESCAPE = /\\(?:[nrt]|u[0-9a-f]{4})|\[[\d;]{0,20}m/g;

/** A password in a URL for this machine, a container or an example guards nothing, and is common in code. */
const HARMLESS_URL =
  /^[\w+:]+:\/\/[^/]*@(?:127\.0\.0\.1|[a-z][\w-]*|(?:[\w-]+\.)*(?:example\.(?:com|org|net)|example|test|localhost|invalid))(?![\w.@-])/i;

/** Shorter settings, such as a placeholder key, would match ordinary words. */
const SHORTEST_SECRET = 8;

/**
 * In characters. At once, a transcript at its limit would take a gigabyte. No secret is longer than the overlap.
 * A rule that parses a whole file misses a longer one, whose private keys are left to `PATTERNS`.
 */
const [PIECE, OVERLAP] = [512 * 1024, 32 * 1024];

/** The part of the search that is quick enough for every log line. */
export function findObviousSecrets(text: string, known: readonly string[]): Secret[] {
  const ours = known
    .filter((value) => value.length >= SHORTEST_SECRET && text.includes(value))
    .map((value) => ({ value, kind: "one of Lathe's own secrets" }));
  const matched = Object.entries(PATTERNS).flatMap(([kind, pattern]) =>
    Array.from(text.matchAll(pattern), ([value]) => ({ value, kind })),
  );
  return [...ours, ...matched];
}

export async function findSecrets(text: string, known: readonly string[], path = 'text'): Promise<Secret[]> {
  const found = [findObviousSecrets(text, known)];
  for (let start = 0; start < text.length; start += PIECE) {
    // Heartbeats and other runs get their turn.
    if (start > 0) await setImmediate();
    found.push(await lintPiece(pieceAt(text, start), path));
  }
  return found.flat();
}

/** Half a harmless URL could pass for a secret, so a piece ends with a whole word where it can. */
function pieceAt(text: string, start: number): string {
  const end = start + PIECE + OVERLAP;
  const restOfWord = /^\S*/.exec(text.slice(end, end + OVERLAP))?.[0] ?? '';
  return text.slice(start, end + restOfWord.length);
}

async function lintPiece(text: string, path: string): Promise<Secret[]> {
  const spaced = text.replace(ESCAPE, '$& ');
  const unglued =
    spaced === text ? [] : (await lint(spaced, path)).filter(({ value }) => text.includes(value));
  return [...(await lint(text, path)), ...unglued];
}

async function lint(text: string, path: string): Promise<Secret[]> {
  // secretlint drops a byte order mark before it counts, and would shift every range.
  const content = text.replace(/^\uFEFF/, '');
  const { messages } = await lintSource({
    source: { content, filePath: path, ext: /\.\w+$/.exec(path)?.[0], contentType: 'text' },
    options: { config: SECRETLINT_CONFIG, noPhysicFilePath: true },
  });
  const found = messages.map(({ range, messageId }) => ({ value: content.slice(...range), kind: messageId }));
  return found.filter(({ value }) => !HARMLESS_URL.test(value));
}
