import { generateKeyPairSync } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Tail } from '../../lib/infra/sandbox/tail.ts';
import { KeptText } from '../../lib/task/runners/kept-output.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';

test('a tail has the last bytes, however they came', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 20 }),
      fc.array(fc.uint8Array({ maxLength: 30 })),
      (size, chunks) => {
        const tail = new Tail(size);
        for (const chunk of chunks) tail.add(Buffer.from(chunk));
        expect(tail.bytes).toEqual(Buffer.concat(chunks).subarray(-size));
      },
    ),
  );
});

test('no part of a key is left where the middle of an output is taken out', async () => {
  const key = generateKeyPairSync('ec', { namedCurve: 'P-521' }).privateKey.export({
    type: 'pkcs8',
    format: 'pem',
  });
  const output = `${key}${'y\n'.repeat(1000)}${key}`;
  for (let half = 10; half < key.length; half += 7) {
    const kept = new KeptText(2 * half);
    kept.add(Buffer.from(output));
    expect(await createRedactor([]).redact(kept.toString())).not.toMatch(/[\w+/]{20}/);
  }
});

test('an output that fits is kept whole, also where a character lies across its middle', () => {
  const kept = new KeptText(10);
  kept.add(Buffer.from('猫猫猫!'));
  expect(kept.toString()).toBe('猫猫猫!');
});
