import { type Redactor, without } from './redactor.ts';
import type { Secret } from './secrets.ts';

/** Whatever stands under such a name is a secret, though its form may not show it. */
const SECRET_NAME = /^(password|passwd|api[-_]?key|access[-_]?token|client[-_]?secret)$/i;

/** A long name is not repeated for each item of a list. */
const NAME_LENGTH = 64;

type Field = [name: string, value: string];

/** The secrets in parsed JSON. */
export async function secretsInData(redactor: Redactor, data: unknown): Promise<Secret[]> {
  const fields = fieldsIn(data, '');
  const named = fields.filter(([name, value]) => value && SECRET_NAME.test(name));
  return [...(await secretsByForm(redactor, fields)), ...named.map(([kind, value]) => ({ kind, value }))];
}

export async function redactedData<T>(redactor: Redactor, data: T): Promise<T> {
  const secrets = await secretsByForm(redactor, fieldsIn(data, ''));
  return JSON.parse(JSON.stringify(data), (key, value: unknown) => {
    // Only in its place: a short password would match all over.
    if (typeof value === 'string') return SECRET_NAME.test(key) ? '[redacted]' : without(value, secrets);
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [without(name, secrets), inner]));
  });
}

/** Each value is read beside its name, since some are known only by that. */
async function secretsByForm(redactor: Redactor, fields: Field[]): Promise<Secret[]> {
  const byLine = new Map(fields.map(([name, value]) => [`${name}=${value}`, value]));
  const found = await redactor.find([...byLine.keys()].join('\n'), 'data');
  return found.map(({ kind, value }) => ({ kind, value: byLine.get(value) || value }));
}

function fieldsIn(value: unknown, name: string): Field[] {
  if (typeof value === 'string') return [[name, value]];
  if (Array.isArray(value)) return value.flatMap((item) => fieldsIn(item, name));
  const entries = typeof value === 'object' ? Object.entries(value ?? {}) : [];
  return entries.flatMap(([key, inner]): Field[] => [['', key], ...fieldsIn(inner, key.slice(-NAME_LENGTH))]);
}
