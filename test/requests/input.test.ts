import { expect, test } from 'vitest';
import { composeInput } from '../../lib/domain/messages/input.ts';

test('a long thread keeps its first and newest comments', () => {
  const replies = Array.from({ length: 8 }, (_, n) => `Reply ${n + 1}. ${'word '.repeat(700)}`);
  const said = ['The start.', ...replies].map((text) => ({ author: 'maintainer', text }));
  const { text, leftOut } = composeInput({
    command: 'process',
    isPullRequest: true,
    instructions: '',
    title: 'A feature',
    description: '',
    unresolved: [{ place: 'feature.txt, line 1', said }],
    failures: [],
    discussion: [],
  });
  expect(text).toMatch(/The start\.[\s\S]*Reply 8\./);
  expect(text).not.toContain('Reply 1.');
  expect(leftOut).toEqual([expect.stringContaining('6 replies in the middle')]);
});
