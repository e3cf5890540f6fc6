import type { Classification } from './intent.ts';
import type { Payload } from './payload.ts';

const CHANGES: Classification = {
  kind: 'action',
  level: 'controlled',
  reason: 'it runs an agent that may change code',
};
const READS: Classification = { kind: 'inquiry', level: 'safe', reason: 'it cannot change code' };
const UNKNOWN: Classification = { kind: 'action', level: 'dangerous', reason: 'its effects are unknown' };

const COMMANDS: ReadonlyMap<string, Classification> = new Map([
  ['process', CHANGES],
  ['fix-ci', CHANGES],
  ['undo', { ...CHANGES, reason: 'it changes code' }],
  ['harness', { ...CHANGES, reason: 'it runs an agent that may propose a change to the harness' }],
  ['plan', READS],
  ['ask', READS],
  ['review', READS],
]);

export function classify(payload: Payload): Classification {
  if (payload.type === 'publish') {
    return { kind: 'action', level: payload.hold.level, reason: 'the patch gate held the patch' };
  }
  if (payload.inherits?.isFinished) return { ...CHANGES, reason: 'it changes code' };
  const usual = COMMANDS.get(payload.command) ?? UNKNOWN;
  if (usual.level !== 'safe' || !payload.target.isFork) return usual;
  return { ...usual, level: 'controlled', reason: "it runs an agent on a fork's code" };
}
