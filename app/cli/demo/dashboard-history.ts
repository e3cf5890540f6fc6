import { setTimeout as sleep } from 'node:timers/promises';
import type { SimulatedGitHub, SimulatedRepository } from '../../../lib/simulator/github/index.ts';
import type { ScriptedModel } from '../../../lib/simulator/model/index.ts';
import { isOver, say } from './print.ts';
import { type DemoTask, modelScriptFor, PAST_TASKS, WAITING_TASK } from './tasks.ts';

/** A scripted model answers at once, which would leave the user nothing to follow. */
const THINKING_MS = 1200;

/** Gives the dashboard some history, and leaves one request for the user to approve. */
export async function prepareDashboard(
  { github, model }: { github: SimulatedGitHub; model: ScriptedModel },
  repository: SimulatedRepository,
): Promise<void> {
  async function ask({ title, body, command }: DemoTask): Promise<{ body: string }> {
    const issue = await repository.openIssue({ author: 'writer', title, body });
    say(`writer opens issue #${issue.number}, "${title}", and comments ${command}`);
    await issue.comment('writer', command);
    return github.until(() => issue.comments[1], "Lathe's reply");
  }

  for (const task of PAST_TASKS) {
    model.script(modelScriptFor(task));
    const status = await ask(task);
    await github.until(() => isOver(status), 'the result', 300_000);
  }
  model.script(modelScriptFor(WAITING_TASK).map((step) => ({ ...step, before: () => sleep(THINKING_MS) })));
  await ask(WAITING_TASK);
}
