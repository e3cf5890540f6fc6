import { shell } from './conversation.ts';
import { ownStage } from './stage.ts';

export const PUSH = { method: 'POST', path: /git-receive-pack/ };

export async function approvedRequest(script, steps) {
  const stage = await ownStage({ LATHE_LEASE_SECONDS: '2' }, { spawn: true });
  await stage.serve();
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  const request = await pr.ask(shell(script));
  stage.model.script(steps);
  return { stage, pr, head, request };
}
