import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCommand } from '../../lib/domain/commands/parse.ts';
import { visibleText } from '../../lib/domain/commands/visible-text.ts';
import { Reader, SHORT } from '../../lib/infra/markdown-reader/reader.ts';
import { filled, NESTED_IMAGES, ORDINARY, repetitive } from './texts.ts';

const LONG = filled('word ', 2 * SHORT).trim();

test.each(Object.keys(ORDINARY))(
  "an ordinary %s of GitHub's greatest length is read to its end",
  async (kind) => {
    const text = ORDINARY[kind].slice(0, 65_000);
    expect(await new Reader().visible(`${text}\n\nEnd <!-- hidden -->`, 'ada')).toEqual({
      text: `${text}\n\nEnd`,
      hadHiddenText: true,
    });
  },
);

test('of a text that takes too long, nothing is read', async () => {
  const reader = new Reader({ limitMs: 300 });
  expect(await reader.visible(`Shown <!-- hidden -->\n\n${NESTED_IMAGES}`, 'ada')).toBeUndefined();
  expect(await reader.command(`/lathe approve\n\n${NESTED_IMAGES}`, 'bob')).toEqual({
    mistake: { kind: 'unreadable' },
  });
});

test("one author's slow texts hold up nobody else's, and cost that author their long ones for a while", async () => {
  let now = 0;
  const reader = new Reader({ limitMs: 500, now: () => now });
  const slow = Promise.all(Array.from({ length: 1000 }, () => reader.visible(NESTED_IMAGES, 'mallory')));
  const others = reader.visible(LONG, 'ada');
  expect(await Promise.race([slow, others])).toMatchObject({ text: LONG });
  expect(new Set(await slow)).toEqual(new Set([undefined]));

  expect(await reader.visible(LONG, 'mallory')).toBeUndefined();
  expect(await reader.command('/lathe status', 'mallory')).toEqual({ ok: { name: 'status' } });
  now += 5 * 60_000;
  expect(await reader.visible(LONG, 'mallory')).toMatchObject({ text: LONG });
});

test('a thread reads any text just as the event loop would', async () => {
  const reader = new Reader();
  let authors = 0;
  await fc.assert(
    fc.asyncProperty(repetitive(SHORT + 100), async (text) => {
      const comment = `<!-- hidden -->\n\n/lathe process ${text}`;
      const visible = await reader.visible(comment, String(authors++));
      expect(visible).toEqual(visibleText(comment));
      expect(visible.text).not.toContain('hidden');
      expect(await reader.command(comment, String(authors++))).toEqual(parseCommand(comment));
    }),
    { seed: 1, numRuns: 30 },
  );
});
