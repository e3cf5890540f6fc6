import { proposing } from '../../scenarios/support/skills.ts';

export const CODEX = { LATHE_AGENT_RUNNER: 'codex-exec' };

/** `lathe learn`, with a reflector that makes these proposals. */
export function learn(machine, proposals, words = '') {
  machine.stage.model.script([proposing(machine.stage, proposals)]);
  return machine.run(`lathe learn ${words}`, CODEX);
}
