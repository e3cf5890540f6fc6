import { ANSWER, latch, result } from '../../scenarios/support/conversation.ts';
import { job } from './machine.ts';

export const RISKY = 'echo "* @me" > CODEOWNERS';

// Spelt in bytes, so that the script itself does not put the answer in the brief.
export const ASKS = `if grep -q "$(printf '\\351\\235\\222')" .lathe/brief.md; then echo blue >> a.txt; else echo half >> a.txt
${result({ status: 'needs_input', question: 'Which colour?', choices: ['red', 'blue'] })}; fi`;

/** Resolves once the agent has run `script`, and waits for the model. */
export function stalling(stage, script) {
  const asked = latch();
  stage.model.script([ANSWER, { hang: true, before: async () => asked.open() }]);
  return { JOB: job(`${script}; ask_model`), stalled: asked.opened };
}
