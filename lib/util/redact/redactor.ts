import { type Finding, findObviousSecrets, findSecrets, type Secret } from './secrets.ts';

export interface Redactor {
  /** Each secret once, in the order of the text. */
  find(text: string, path: string): Promise<Finding[]>;
  redact(text: string): Promise<string>;
  /** Less thorough, for logs. */
  redactQuickly(text: string): string;
}

/** `known` holds the operator's own secrets, which are found whatever their form. */
export function createRedactor(known: readonly string[]): Redactor {
  return {
    find: (text, path) => findSecrets(text, known, path),
    redact: async (text) => without(text, await findSecrets(text, known)),
    redactQuickly: (text) => without(text, findObviousSecrets(text, known)),
  };
}

/** A secret that was found once, which is then known wherever it stands. */
export type SeenSecret = Pick<Finding, 'value' | 'kind' | 'masked'>;

/** Some secrets are recognised only by what stands beside them, which a summary or a test's output lacks. */
export function alsoKnowing(redactor: Redactor, seen: SeenSecret[] = []): Redactor {
  if (seen.length === 0) return redactor;
  // A diff breaks a secret of several lines apart, so each line is hidden by itself.
  const lines = seen.flatMap(({ value }) => value.split(/\r?\n/)).filter((line) => line.trim().length > 3);
  const secrets = lines.map((value) => ({ value }));
  return {
    async find(text, path) {
      const found = await redactor.find(text, path);
      const others = seen.filter(({ value }) => !found.some((each) => each.value === value));
      return [...found, ...others.flatMap((secret) => findingIn(text, { ...secret, isOwn: false }))];
    },
    redact: async (text) => without(await redactor.redact(text), secrets),
    redactQuickly: (text) => without(redactor.redactQuickly(text), secrets),
  };
}

/** None if the text lacks it. */
export function findingIn(text: string, secret: Omit<Finding, 'line'>): Finding[] {
  const index = text.indexOf(secret.value);
  return index < 0 ? [] : [{ ...secret, line: text.slice(0, index).split('\n').length }];
}

/** In one pass, however many secrets there are. Those that overlap are taken out together. */
export function without(text: string, secrets: Pick<Secret, 'value'>[]): string {
  const values = new Set(secrets.map(({ value }) => value).filter(Boolean));
  if (values.size === 0) return text;
  const lengths = [...new Set([...values].map(({ length }) => length))].sort((a, b) => b - a);
  const starts = new Set(
    [...values].map((value) => value.slice(0, 4).replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')),
  );
  let [redacted, end] = ['', 0];
  for (const { index } of text.matchAll(new RegExp(`(?=${[...starts].join('|')})`, 'g'))) {
    const length = lengths.find(
      (each) => index + each <= text.length && values.has(text.slice(index, index + each)),
    );
    if (!length) continue;
    if (index >= end) redacted += text.slice(end, index) + blanked(text.slice(index, index + length));
    end = Math.max(end, index + length);
  }
  return redacted + text.slice(end);
}

/** Quotes and brackets stay, so that no code can hide in a password. */
function blanked(value: string): string {
  return value.replace(/[^'"`;()]+/g, '[redacted]');
}
