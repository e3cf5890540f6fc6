import { expect, test } from 'vitest';
import { judgeIndependence, peopleBehind } from '../../lib/domain/intent/independence.ts';

const by = (author, isDismissed = false) => ({ author, isDismissed });
const UNKNOWN = { logins: [], hasUnknown: true };

test.each([
  ['two askers, in any letter case', [by('Ann'), by('Bob')], { logins: ['ann', 'bob'] }, true, ['bob']],
  ['anyone alone, for an unknown asker', [by('Ann')], UNKNOWN, false, ['ann']],
  ['two, for an unknown asker', [by('bob'), by('ann', true)], UNKNOWN, true, ['ann']],
  ['three, for an unknown asker', [by('ann'), by('bob'), by('cy')], UNKNOWN, true, ['ann']],
  ['an earlier commit, for an unknown asker', [{ ...by('ann'), isStale: true }], UNKNOWN, false, ['ann']],
  ['a known asker, beside an unknown one', [by('ann')], { ...UNKNOWN, logins: ['ann'] }, false, ['ann']],
])('the approval of %s', (_, approvals, askers, isReviewed, barred) => {
  expect(judgeIndependence(approvals, askers)).toEqual({ isReviewed, barred });
});

test.each([
  [{ actor: 'Ann' }, ['ann']],
  [{ actor: 'token:ci' }, ['ci']],
  [{ actor: 'token:ci', onBehalfOf: 'operator:Jane' }, ['ci', 'jane']],
  [{ actor: 'token:ci', onBehalfOf: '@jane' }, ['ci', 'jane']],
  [{ actor: 'token:team', isFromDashboard: true }, ['team', 'token:team']],
])('behind a request by %o stand %o', (acting, people) => {
  expect(peopleBehind({ log: [{ from: null, ...acting }] })).toEqual(people);
});
