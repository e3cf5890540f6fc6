import { expect, test } from 'vitest';
import { factsOfUpdate } from '../../lib/domain/intent/audit.ts';
import { driftOf } from '../../lib/domain/intent/drift.ts';
import { mayApprove } from '../../lib/domain/intent/gate.ts';
import { move, propose } from '../../lib/domain/intent/lifecycle.ts';
import { STATES } from '../../lib/domain/intent/states.ts';
import { defaultPolicy } from '../../lib/domain/policy/policy.ts';

const cause = { actor: 'writer', reason: 'test', at: new Date(0) };
const person = (actor, role) => ({ kind: 'person', actor, role });

function intent({ command = 'process', isFork = false, approval = {}, yes = false, wasEdited = false } = {}) {
  const policy = defaultPolicy('command');
  const payload = {
    type: 'task',
    command,
    flags: { yes },
    input: { wasEdited },
    thread: { repository: { owner: 'acme', name: 'project' }, number: 1 },
    target: { kind: 'pr', isFork, baseBranch: 'main' },
    headSha: 'a',
    policy: { ...policy, approval: { ...policy.approval, ...approval } },
  };
  return propose('int_x', payload, cause);
}

const ALLOWED = `proposed>classified classified>awaiting_approval classified>approved
  awaiting_approval>approved awaiting_approval>rejected approved>running
  running>completed running>failed running>waiting_for_input running>blocked
  waiting_for_input>running waiting_for_input>failed blocked>running blocked>failed`.split(/\s+/);
const FINISHED = ['completed', 'failed', 'rejected', 'canceled'];

test.each(STATES)('from %s, only the listed moves and a cancel are allowed', (from) => {
  for (const to of STATES) {
    const attempt = () => move({ ...intent(), state: from }, to, cause);
    if (ALLOWED.includes(`${from}>${to}`) || (to === 'canceled' && !FINISHED.includes(from))) {
      expect(attempt().log.at(-1)).toEqual({
        from,
        to,
        actor: 'writer',
        reason: 'test',
        timestamp: cause.at.toISOString(),
      });
    } else {
      expect(attempt).toThrow(expect.objectContaining({ code: 'INVALID_STATE_TRANSITION' }));
    }
  }
});

test.each([
  [{}, 'awaiting_approval'],
  [{ approval: { controlled: 'auto' } }, 'approved'],
  [{ approval: { controlled: 'auto', two_person: true } }, 'awaiting_approval'],
  [{ approval: { controlled: 'auto' }, isFork: true }, 'awaiting_approval'],
  [{ approval: { controlled: 'auto' }, command: 'constructor' }, 'awaiting_approval'],
  [{ approval: { controlled: 'auto' }, wasEdited: true }, 'awaiting_approval'],
  [{ command: 'ask' }, 'approved'],
  [{ command: 'review', isFork: true }, 'awaiting_approval'],
  [{ yes: true, wasEdited: true }, 'awaiting_approval'],
  [{ yes: true, isFork: true }, 'awaiting_approval'],
  [{ yes: true, approval: { two_person: true } }, 'awaiting_approval'],
  [{ yes: true, command: 'unheard-of' }, 'awaiting_approval'],
])('the gate takes %j to %s, and skips no state', (facts, state) => {
  expect(intent(facts).log.map(({ to }) => to)).toEqual(['proposed', 'classified', state]);
});

test("--yes is the requester's own approval of a request that would wait", () => {
  const { log } = intent({ yes: true });
  expect(log.map(({ to }) => to)).toEqual(['proposed', 'classified', 'awaiting_approval', 'approved']);
  expect(log.at(-1).actor).toBe('writer');
});

test('what is unknown is dangerous: it needs a maintainer, and its audit entry holds the payload', () => {
  const unknown = intent({ command: 'unheard-of' });
  const roles = ['none', 'write', 'maintain', 'admin'];
  expect(roles.map((role) => mayApprove(unknown, person('someone', role)).allowed)).toEqual([
    false,
    false,
    true,
    true,
  ]);
  expect(roles.map((role) => mayApprove(intent(), person('someone', role)).allowed)).toEqual([
    false,
    true,
    true,
    true,
  ]);
  expect(factsOfUpdate(undefined, unknown, cause.at)[0].detail.payload).toEqual(unknown.payload);
});

test('under two_person, not even an admin approves their own request', () => {
  const strict = intent({ approval: { two_person: true } });
  expect([
    mayApprove(strict, person('writer', 'admin')).allowed,
    mayApprove(strict, person('other', 'write')).allowed,
  ]).toEqual([false, true]);
});

test.each([
  [{}, ['a'], undefined],
  [{}, ['own-2', 'own-1', 'a'], undefined],
  [{}, ['foreign'], 'someone pushed'],
  [{}, ['own-on-foreign', 'foreign'], 'someone pushed'],
  [{ baseBranch: 'release' }, ['a'], 'base branch was changed'],
  [{ isOpen: false }, ['a'], 'closed'],
])("only Lathe's own commits advance a frozen head: %j %j", (change, ancestry, reason) => {
  const now = { isOpen: true, baseBranch: 'main', tip: ancestry[0], ...change };
  expect(driftOf(intent().payload, now, ancestry)).toEqual(reason && expect.stringContaining(reason));
});
