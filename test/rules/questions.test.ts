import { expect, test } from 'vitest';
import { doubtAbout, parseAnswer } from '../../lib/domain/intent/questions.ts';

const at = (second) => new Date(second * 1000).toISOString();
const asked = (second) => ({ from: 'running', to: 'waiting_for_input', timestamp: at(second) });
const answered = { from: 'waiting_for_input', to: 'running', actor: 'ann', timestamp: at(20) };
const FIRST = { log: [asked(10)] };
const SECOND = { log: [asked(10), answered, asked(30.5)] };

test.each([
  ['a first question, unnamed', FIRST, 'yes', { actor: 'bob' }, undefined],
  ['a question that is yet to come', FIRST, 'question-2 yes', { actor: 'bob' }, 'stale-answer'],
  ['the open question, named', SECOND, '`Question-2`: yes', { actor: 'bob' }, undefined],
  ['the question before', SECOND, 'question-1 yes', { actor: 'ann' }, 'stale-answer'],
  ["no question, after another's answer", SECOND, 'yes', { actor: 'bob' }, 'unnamed-answer'],
  ["no question, after one's own answer", SECOND, 'yes', { actor: 'ann', writtenAt: at(30) }, undefined],
  ['no question, posted twice', SECOND, 'yes', { actor: 'ann', writtenAt: at(21) }, 'unnamed-answer'],
  ['no question, sent again to the API', SECOND, 'yes', { actor: 'ann' }, 'unnamed-answer'],
])('an answer to %s', (_, intent, typed, sender, doubt) => {
  const answer = parseAnswer(typed);
  expect([answer.text, doubtAbout(answer, sender, intent)]).toEqual(['yes', doubt]);
});
