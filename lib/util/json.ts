import type { z } from 'zod';

/** The lines of a JSON Lines text that fit the schema. */
export function entriesIn<T>(lines: string, schema: z.ZodType<T>): T[] {
  return lines.split('\n').flatMap((line) => schema.safeParse(parseJsonObject(line)).data ?? []);
}

export function parseJsonObject(text: string): unknown {
  if (!text.trimStart().startsWith('{')) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function jsonLines(values: unknown[]): string {
  return values.map((value) => `${JSON.stringify(value)}\n`).join('');
}
