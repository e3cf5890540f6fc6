import { type Redactor, without } from './redactor.ts';
import type { Secret } from './secrets.ts';

/** Whatever stands under such a name is a secret, though its form may not show it. */
const SECRET_NAME = /^(password|passwd|api[-_]?key|access[-_]?token|client[-_]?secret)$/i;

/** The secrets in parsed JSON. Each value is read beside its name, since some are known only by that. */
export async function secretsInData(redactor: Redactor, data: unknown): Promise<Secret[]> {
  const fields = fieldsIn(data, '');
  const text = fields.map(([name, value]) => `${name}=${value}`).join('\n');
  const named = fields.filter(([name, value]) => value && SECRET_NAME.test(name));
  const found = await redactor.find(text, 'data');
  const values = found.map(({ kind, value }) => ({
    kind,
    value: fields.find(([name, inner]) => inner && value === `${name}=${inner}`)?.[1] ?? value,
  }));
  return [...values, ...named.map(([name, value]) => ({ kind: name, value }))];
}

export async function redactedData<T>(redactor: Redactor, data: T): Promise<T> {
  const secrets = await secretsInData(redactor, data);
  return JSON.parse(JSON.stringify(data), (_, value: unknown) => {
    if (typeof value === 'string') return without(value, secrets);
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [without(name, secrets), inner]));
  });
}

function fieldsIn(value: unknown, name: string): [name: string, value: string][] {
  if (typeof value !== 'object' || value === null) return [[name, typeof value === 'string' ? value : '']];
  if (Array.isArray(value)) return [[name, ''], ...value.flatMap((item) => fieldsIn(item, name))];
  return [[name, ''], ...Object.entries(value).flatMap(([key, inner]) => fieldsIn(inner, key))];
}
