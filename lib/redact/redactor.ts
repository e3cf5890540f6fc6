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

/** A diff breaks a secret of several lines apart, so each line is hidden by itself. */
export function alsoHiding(redactor: Redactor, values: string[]): Redactor {
  const lines = values.flatMap((value) => value.split(/\r?\n/)).filter((line) => line.trim().length > 3);
  const secrets = lines.map((value) => ({ value }));
  return {
    find: redactor.find,
    redact: async (text) => without(await redactor.redact(text), secrets),
    redactQuickly: (text) => without(redactor.redactQuickly(text), secrets),
  };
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
    if (index >= end) redacted += `${text.slice(end, index)}[redacted]`;
    end = Math.max(end, index + length);
  }
  return redacted + text.slice(end);
}
