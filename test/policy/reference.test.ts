import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { defaultPolicy } from '../../lib/domain/policy/policy.ts';
import { parsePolicy } from '../../lib/domain/policy/policy-file.ts';
import { editorSchema } from '../../lib/domain/policy/policy-schema.ts';
import { packagePath } from '../../lib/util/package.ts';

const shipped = JSON.parse(readFileSync(packagePath('lathe.schema.json'), 'utf8'));
const page = readFileSync(packagePath('docs', 'using', 'policy.md'), 'utf8');

function settingsOf({ properties }, prefix = '') {
  return Object.entries(properties).flatMap(([name, schema]) =>
    schema.properties ? settingsOf(schema, `${name}.`) : [{ key: prefix + name, ...schema }],
  );
}

test('lathe.schema.json is current (`npm run schema` writes it), and describes every setting', () => {
  expect(shipped).toEqual(JSON.parse(editorSchema()));
  expect(settingsOf(shipped).filter(({ description }) => !description)).toEqual([]);
});

test('an editor that uses the schema takes good files and marks bad ones', () => {
  const isValid = new Ajv().compile(shipped);
  expect(
    [{}, { limits: { budget_usd: 1 } }, defaultPolicy('command')].filter((file) => !isValid(file)),
  ).toEqual([]);
  const bad = [{ limit: {} }, { limits: { budget_usd: 0 } }, { approval: { two_person: 'yes' } }];
  expect(bad.filter((file) => isValid(file))).toEqual([]);
});

test('the example in docs/using/policy.md is valid', () => {
  const [, example] = /```yaml\n(.+?)```/s.exec(page);
  expect(parsePolicy(Buffer.from(example), 'command').policy.approval.two_person).toBe(true);
});
