import { importPack, writePack } from '../git/objects.ts';
import { skillsLoadedBy } from '../harness/skill-use.ts';
import type { Outcome } from '../outcome/outcome.ts';
import { collectWork, type Draft, emptyWork } from './collect.ts';
import { prepare } from './prepare.ts';
import { recall, recallPack, save, saveWork, type Work } from './progress.ts';
import { Interruption, type Task, type TaskPorts } from './task.ts';
import { taskFiles } from './task-files.ts';

/** An agent that a crash interrupted starts again once. */
const MAX_STARTS = 2;

/** Runs the agent and saves what it left, unless that is saved already. */
export async function produce(task: Task, ports: TaskPorts): Promise<Work> {
  const { journal, mirror } = ports;
  const [saved, savedPack] = [await recall(journal, 'work'), await recallPack(journal)];
  if (saved && savedPack) {
    await importPack(mirror, savedPack, { strict: false });
    return saved;
  }
  const startedAt = Date.now();
  const { work, diff } = await attempt(task, ports, startedAt).catch(async (fault: Error) => {
    if (!ports.givesUpOn(fault, 'produce')) throw fault;
    return emptyWork(
      task,
      ports,
      { kind: 'error', reason: await ports.redactor.redact(fault.message) },
      startedAt,
    );
  });
  const pack = await writePack(mirror, Object.values({ ...work.records, ...work.change }));
  await saveWork(journal, work, { pack, diff });
  return work;
}

async function attempt(task: Task, ports: TaskPorts, startedAt: number): Promise<Draft> {
  const { journal, workspace, signal } = ports;
  const starts = (await recall(journal, 'starts')) ?? 0;
  const obstacle = await reasonNotToStart(ports, starts);
  if (obstacle) return emptyWork(task, ports, obstacle, startedAt);

  const prepared = await prepare(task.source, ports.mirror);
  const files = taskFiles(task, { path: workspace.pathInSandbox(prepared.checkout), prepared });
  const box = await workspace.lend(prepared.checkout, files);
  await save(journal, 'starts', starts + 1);
  const skills: string[] = [];
  const agentStartedAt = Date.now();
  const { runner, model, mode, limits } = task;
  const run = await ports.runAgent({
    runner,
    model,
    mode,
    prompt: files['brief.md'],
    box,
    meter: ports.meter,
    timeoutMs: limits.timeoutMs,
    signal,
    onEvent: (event) => skills.push(...skillsLoadedBy(event)),
  });
  if (run.ending.kind !== 'finished' && signal.reason instanceof Interruption) {
    // An orderly stop is no crash, and no failure even if its signal reached the agent first.
    await save(journal, 'starts', starts);
    throw signal.reason;
  }
  const agentMs = Date.now() - agentStartedAt;
  return collectWork(task, ports, {
    run,
    prepared,
    files,
    skillsUsed: [...new Set(skills)],
    startedAt,
    agentMs,
  });
}

async function reasonNotToStart({ signal, meter }: TaskPorts, starts: number): Promise<Outcome | undefined> {
  if (signal.reason instanceof Interruption) throw signal.reason;
  if (signal.aborted) return { kind: 'canceled' };
  if (starts >= MAX_STARTS) return { kind: 'error', reason: 'The agent was interrupted twice.' };
  return (await meter.remainingUsd()) > 0 ? undefined : { kind: 'limit-hit', limit: 'budget' };
}
