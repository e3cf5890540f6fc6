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

export function without(text: string, secrets: Secret[]): string {
  const values = [...new Set(secrets.map(({ value }) => value))].filter(Boolean);
  // Longest first, so that no end of a secret that holds another is left over.
  values.sort((a, b) => b.length - a.length);
  return values.reduce((rest, value) => rest.replaceAll(value, '[redacted]'), text);
}
