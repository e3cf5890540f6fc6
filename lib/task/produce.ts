import { UserError } from '../config/user-error.ts';
import { importPack, writePack } from '../git/objects.ts';
import type { Outcome } from '../outcome/outcome.ts';
import { reasonNotToStart, runSession } from './agent-session.ts';
import { collectWork, type Draft, emptyWork } from './collect.ts';
import { MODES } from './modes.ts';
import { recall, recallDiff, recallPack, saveWork, type Work } from './progress.ts';
import { Interruption, type Journal, type Task, type TaskPorts } from './task.ts';
import { undoWork } from './undo.ts';

/** Gets the work that is to be published, as a rule from an agent, and saves it. */
export async function produce(task: Task, ports: TaskPorts): Promise<Work> {
  const { journal, redactor, signal } = ports;
  const saved = await restore(journal, ports);
  if (saved) return saved;
  const startedAt = task.startedAt ?? Date.now();
  const draft = await attempt(task, ports, startedAt).catch(async (fault: Error) => {
    if (signal.aborted && !(signal.reason instanceof Interruption))
      return unstarted(task, ports, { kind: 'canceled' }, startedAt);
    if (!ports.givesUpOn(fault, 'produce')) throw fault;
    return unstarted(task, ports, { kind: 'error', reason: await redactor.redact(fault.message) }, startedAt);
  });
  await keepDraft(draft, task, ports);
  return draft.work;
}

export async function keepDraft(
  { work, diff, conversation }: Draft,
  task: Task,
  ports: TaskPorts,
): Promise<void> {
  const pack = await writePack(ports.mirror, Object.values({ ...work.records, ...work.change }));
  await saveWork(ports.journal, work, { pack, diff, conversation });
  if (conversation) await ports.memory?.keep({ conversation, headSha: task.source.head.sha });
}

async function restore(journal: Pick<Journal, 'read'>, { mirror }: TaskPorts): Promise<Work | undefined> {
  const [work, pack] = [await recall(journal, 'work'), await recallPack(journal)];
  if (pack) await importPack(mirror, pack, { strict: false });
  return work;
}

async function attempt(task: Task, ports: TaskPorts, startedAt: number): Promise<Draft> {
  const { signal, earlier } = ports;
  if (signal.reason instanceof Interruption) throw signal.reason;
  if (signal.aborted) return unstarted(task, ports, { kind: 'canceled' }, startedAt);
  const before = earlier && (await restore(earlier, ports));
  if (task.continuation?.kind === 'publish') {
    if (!earlier || !before) throw new UserError('The saved patch has expired.');
    return { work: carriedOn(before, startedAt), diff: (await recallDiff(earlier)) ?? '' };
  }
  if (task.mode === 'undo') return undoWork(task, ports, startedAt);
  if (!MODES[task.mode].agent) return emptyWork(task, ports, undefined, startedAt);
  const obstacle = await reasonNotToStart(ports);
  if (obstacle) return unstarted(task, ports, obstacle, startedAt);
  const session = await runSession(task, ports, { before });
  return collectWork(task, ports, {
    ...session,
    before,
    startedAt: before ? carriedOn(before, startedAt).startedAt : startedAt,
  });
}

/** A leg in which no agent got to work still hands over what the last one left. */
async function unstarted(task: Task, ports: TaskPorts, outcome: Outcome, startedAt: number): Promise<Draft> {
  const { earlier } = ports;
  const before = earlier && (await restore(earlier, ports));
  if (!before) return emptyWork(task, ports, outcome, startedAt);
  return { work: { ...carriedOn(before, startedAt), outcome }, diff: (await recallDiff(earlier)) ?? '' };
}

/** The time spent waiting for a person does not count. */
function carriedOn(before: Work, now: number): Work {
  return { ...before, startedAt: now - (before.endedAt - before.startedAt), endedAt: now };
}
