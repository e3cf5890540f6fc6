import type { RunReport } from '../outcome/report.ts';
import { MODES } from './modes.ts';
import { produce } from './produce.ts';
import { publish } from './publish.ts';
import { record } from './record.ts';
import type { Task, TaskPorts } from './task.ts';

/** The whole pipeline. Called again with the same journal, on any machine, it goes on where it stopped. */
export async function runTask(task: Task, ports: TaskPorts): Promise<RunReport> {
  const work = await produce(task, ports);
  const ending = await publish(task, work, ports);
  if (ending.outcome.kind === 'pushed' && MODES[task.mode].agent) await rememberPush(ending.outcome, ports);
  const archival = await record(task, work, ending, ports);
  return {
    outcome: ending.outcome,
    agentSummary: work.agentSummary,
    files: work.files,
    dropped: work.dropped,
    spending: await ports.meter.total(),
    durationMs: ending.at - work.startedAt,
    sandbox: work.sandbox,
    archival,
  };
}

/** The agent knows its own commit, so its next turn is told what has changed since that. */
async function rememberPush(
  { commit, parent }: { commit: string; parent: string },
  { memory }: TaskPorts,
): Promise<void> {
  const known = await memory?.recall();
  if (known?.headSha === parent) await memory?.keep({ ...known, headSha: commit });
}
