import type { Classification } from './intent.ts';

/** A command that is missing here is dangerous. */
const COMMANDS: ReadonlyMap<string, Classification> = new Map([
  ['process', { kind: 'action', level: 'controlled', reason: 'it runs an agent that may change code' }],
]);

export function classify(command: string): Classification {
  return COMMANDS.get(command) ?? { kind: 'action', level: 'dangerous', reason: 'its effects are unknown' };
}
