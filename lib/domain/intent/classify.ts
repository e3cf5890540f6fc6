import { classifyFreeForm } from './free-form.ts';
import type { Classification } from './intent.ts';
import type { Operation, Payload } from './payload.ts';

const CHANGES: Classification = {
  kind: 'action',
  level: 'controlled',
  reason: 'it runs an agent that may change code',
};
const READS: Classification = { kind: 'inquiry', level: 'safe', reason: 'it cannot change code' };
const PROPOSES: Classification = {
  kind: 'maintenance',
  level: 'safe',
  reason: 'it can only open a pull request',
};
const UNKNOWN: Classification = { kind: 'action', level: 'dangerous', reason: 'its effects are unknown' };

const COMMANDS: ReadonlyMap<string, Classification> = new Map([
  ['process', CHANGES],
  ['fix-ci', CHANGES],
  ['undo', { ...CHANGES, reason: 'it changes code' }],
  ['harness', { ...CHANGES, reason: 'it runs an agent that may propose a change to the harness' }],
  ['plan', READS],
  ['ask', READS],
  ['review', READS],
  ['learn', PROPOSES],
  ['curate', PROPOSES],
  [
    'eval',
    { kind: 'maintenance', level: 'controlled', reason: 'it runs many agents, on a budget of its own' },
  ],
]);

const STEERS: Classification = { kind: 'action', level: 'controlled', reason: 'it changes a Sprite' };
const OBSERVES: Classification = { kind: 'maintenance', level: 'safe', reason: 'it only records what is so' };

const OPERATIONS: Record<Operation['name'], Classification> = {
  create: STEERS,
  tag: STEERS,
  wake: STEERS,
  sleep: STEERS,
  exec: { ...STEERS, reason: "it runs a command in a Sprite's sandbox" },
  'end-session': { ...STEERS, reason: 'it stops a command' },
  delete: { ...STEERS, level: 'dangerous', reason: 'it deletes a Sprite' },
  reconcile: OBSERVES,
  'reconcile-fleet': OBSERVES,
};

export function classify(payload: Payload): Classification {
  if (payload.type === 'fleet') return OPERATIONS[payload.operation.name];
  if (payload.type === 'free-form') return classifyFreeForm(payload);
  if (payload.type === 'publish') {
    return { kind: 'action', level: payload.hold.level, reason: 'the patch gate held the patch' };
  }
  if (payload.inherits?.isFinished) return { ...CHANGES, reason: 'it changes code' };
  const usual = COMMANDS.get(payload.command) ?? UNKNOWN;
  if (usual.level !== 'safe' || !payload.target.isFork) return usual;
  return { ...usual, level: 'controlled', reason: "it runs an agent on a fork's code" };
}
