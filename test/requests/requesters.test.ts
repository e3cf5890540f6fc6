import { expect, test } from 'vitest';
import { propose } from '../../lib/domain/intent/lifecycle.ts';
import { RULE, requesterOf } from '../../lib/domain/intent/requester.ts';
import { decideControl } from '../../lib/requests/approval/decide-control.ts';
import { lapsedApproval } from '../../lib/requests/approval/roles.ts';
import { NOW, origin, payload, person } from './facts.ts';

const AUTO = { controlled: 'auto' };
const ask = (actor, asked) => propose('int_x', asked, { actor, reason: '', at: NOW });

test.each([
  ['writer', 'person'],
  ['token:deploy', 'token'],
  ['system:lathe', 'rule'],
])('the stored requester %s is a %s', (actor, kind) => expect(requesterOf(actor)).toEqual({ kind, actor }));

test.each([
  ['under `controlled: auto`', payload({ approval: AUTO })],
  ['with --yes', payload({ flags: { yes: true } })],
  ['with both', payload({ approval: AUTO, flags: { yes: true } })],
  ['on the fleet', { type: 'fleet', operation: { name: 'wake', sprite: 'one' } }],
])("%s, a person's or a token's request is their approval, and a rule's waits", (_, asked) => {
  expect(['writer', 'token:deploy', RULE.actor].map((actor) => ask(actor, asked).state)).toEqual([
    'approved',
    'approved',
    'awaiting_approval',
  ]);
});

test.each(['learn', 'curate', 'ask'])("a rule's %s is safe, and runs at once", (command) => {
  expect(ask(RULE.actor, payload({ command }))).toMatchObject({
    state: 'approved',
    requester: 'system:lathe',
  });
});

test.each([
  ['write', undefined],
  ['none', 'writer may no longer approve: approval needs write access'],
])("a person's approval of a rule's request rests on that person's role: %s", async (role, lapse) => {
  const intent = ask(RULE.actor, payload({ approval: { two_person: true } }));
  const { updates } = decideControl(
    { ...origin({ by: person() }), action: 'approve', intent, text: '' },
    intent,
  );
  const github = { repository: () => ({ roleOf: async (login) => (login === 'writer' ? role : 'none') }) };
  expect(await lapsedApproval({ github }, updates[0].after)).toBe(lapse);
});
