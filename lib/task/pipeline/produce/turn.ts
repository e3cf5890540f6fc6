import type { Outcome } from '../../../domain/outcome/outcome.ts';
import { GitError } from '../../../infra/git/git.ts';
import { hasWhole } from '../../../infra/git/objects.ts';
import { timeWaits } from '../../../infra/proxy/timed-meter.ts';
import type { AgentEnding } from '../../runners/agent.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { type Draft, recall, save } from '../progress.ts';
import { Interruption, type Task, type TaskPorts } from '../task.ts';
import { runSession, type Session, type Turn, timeLeftMs } from './agent-session.ts';
import { collectWork } from './collect.ts';
import { carriedOn, restorePausedTurn, savePausedTurn } from './drafts.ts';
import { sessionIn } from './unsaved-turn.ts';

/** An agent that a crash interrupted starts again once. */
const MAX_STARTS = 2;
/** A crash uses up no attempt, so a sandbox whose files crash the worker that reads them would otherwise do so without end. */
const MAX_READINGS = 2;
/** No CLI gives up on a request sooner. */
const CLI_PATIENCE_MS = 60_000;

/** `startedAt` is when the run's work began. */
type TimedTurn = Turn & { startedAt: number };

/**
 * Takes the agent through one turn, and gives what it left. A turn that a stop or an outage cuts short is
 * saved, and goes on from there, on any worker. One that could not be saved goes on if its sandbox is on this
 * machine. An outcome alone says why no agent could start.
 */
export async function runTurn(task: Task, ports: TaskPorts, given: TimedTurn): Promise<Draft | Outcome> {
  const { signal } = ports;
  if (signal.reason instanceof Interruption) throw signal.reason;
  const paused = await restorePausedTurn(given.before, ports);
  const startedAt = paused ? carriedOn(paused.work, Date.now()).startedAt : given.startedAt;
  const turn = { ...given, paused, startedAt };
  const draft = await takeStep(task, ports, turn).catch(async (error: Error) => {
    if (!paused || signal.reason instanceof Interruption) throw error;
    return leftUnfinished(paused, await outcomeOfError(error, ports));
  });
  return draft ?? runTurn(task, ports, given);
}

/** How the work ends after an error. Throws it again if the caller is to make another attempt. */
export async function outcomeOfError(error: Error, ports: TaskPorts): Promise<Outcome> {
  if (ports.signal.aborted && !(ports.signal.reason instanceof Interruption)) return { kind: 'canceled' };
  if (!ports.givesUpOn(error, 'produce')) throw error;
  return { kind: 'error', reason: await ports.redactor.redact(error.message) };
}

/** Undefined if the turn was paused. */
async function takeStep(task: Task, ports: TaskPorts, turn: TimedTurn): Promise<Draft | Outcome | undefined> {
  if (await pauseUnsaved(task, ports, turn)) return undefined;
  const obstacle = await reasonNotToStart(task, ports, turn);
  if (!obstacle) return workOrPause(task, ports, turn);
  return turn.paused ? leftUnfinished(turn.paused, obstacle) : obstacle;
}

/** Saves what an earlier attempt left on this machine. False if there is nothing that can be used. */
async function pauseUnsaved(task: Task, ports: TaskPorts, turn: TimedTurn): Promise<boolean> {
  const { journal, unsaved } = ports;
  const left = await unsaved?.find((turn.paused?.work ?? turn.before)?.turns ?? 0);
  if (!left) return false;
  const { wasStopped, starts } = left.note;
  const readings = (await recall(journal, 'readings')) ?? 0;
  // Always written: a worker that has lost the run is refused here, before it takes its successor's sandbox.
  await save(journal, 'starts', wasStopped ? starts : ((await recall(journal, 'starts')) ?? 0));
  if (readings >= MAX_READINGS) {
    await save(journal, 'starts', MAX_STARTS);
    return false;
  }
  const workspace = new Workspace(await left.take());
  const session = await sessionIn(left.note, workspace.sandbox, { task, ports, turn });
  await save(journal, 'readings', readings + 1);
  const pausing = session ? pause(task, { ...ports, workspace }, turn, session) : Promise.resolve(false);
  const isSaved = await pausing.finally(() => save(journal, 'readings', 0));
  await left.discard();
  return isSaved;
}

async function reasonNotToStart(task: Task, ports: TaskPorts, turn: Turn): Promise<Outcome | undefined> {
  const { journal, meter, signal } = ports;
  if (signal.aborted && !(signal.reason instanceof Interruption)) return { kind: 'canceled' };
  const starts = (await recall(journal, 'starts')) ?? 0;
  if (starts >= MAX_STARTS) return { kind: 'error', reason: 'The agent was interrupted twice.' };
  if ((await meter.remainingUsd()) <= 0) return { kind: 'limit-hit', limit: 'budget' };
  return timeLeftMs(task, turn) > 0 ? undefined : { kind: 'limit-hit', limit: 'time' };
}

/** Undefined if the turn was paused. */
async function workOrPause(task: Task, ports: TaskPorts, turn: TimedTurn): Promise<Draft | undefined> {
  const { journal, signal } = ports;
  const starts = (await recall(journal, 'starts')) ?? 0;
  const uncountStart = (): Promise<void> => save(journal, 'starts', starts);
  // An orderly stop is no crash, even if the process is gone before the turn is saved.
  const onAbort = (): void => {
    if (signal.reason instanceof Interruption) uncountStart().catch(() => undefined);
  };
  signal.addEventListener('abort', onAbort);
  try {
    const { meter, waitedMs } = timeWaits(ports.meter);
    const ran = await runSession(
      task,
      { ...ports, meter: { ...meter, total: () => ports.meter.total() } },
      turn,
    );
    const session = { ...ran, agentMs: Math.max(0, ran.agentMs - waitedMs()) };
    const { ending } = session.run;
    // The stop's signal may reach the agent first, and that is no failure of the agent's.
    const isStopped = ending.kind !== 'finished' && signal.reason instanceof Interruption;
    if (!isStopped && !endedForWaiting(ending, waitedMs())) return await collect(task, ports, turn, session);
    await uncountStart();
    await pause(task, ports, turn, session);
    await ports.unsaved?.end();
    return undefined;
  } finally {
    signal.removeEventListener('abort', onAbort);
  }
}

/** While the meter's store is away, the agent's requests to the model are held up. */
function endedForWaiting(ending: AgentEnding, waitedMs: number): boolean {
  if (ending.kind === 'failed') return waitedMs >= CLI_PATIENCE_MS;
  return ending.kind === 'limit-hit' && ending.limit === 'time' && waitedMs > 0;
}

async function collect(task: Task, ports: TaskPorts, turn: TimedTurn, session: Session): Promise<Draft> {
  const { before, paused, startedAt } = turn;
  const { mirror, unsaved } = ports;
  const draft = await collectWork(task, ports, { ...session, before: paused?.work ?? before, startedAt });
  if (!draft.isUnread || !unsaved) return draft;
  if ((await hasWhole(mirror, session.prepared.checkout.commit)) && !(await mirror.isDamaged())) return draft;
  // The sandbox is kept, and the next attempt reads it with a new mirror.
  throw new GitError(
    "The agent's files could not be read: the mirror is damaged",
    undefined,
    Buffer.alloc(0),
  );
}

/** False if the agent's files could not be read. What was saved before then stands. */
async function pause(task: Task, ports: TaskPorts, turn: TimedTurn, session: Session): Promise<boolean> {
  const { run } = session;
  const { before } = turn;
  const draft = await collect(task, ports, turn, {
    ...session,
    run: { ...run, ending: { kind: 'aborted' } },
  });
  if (draft.isUnread) return false;
  // These are settled when the turn ends.
  const unsettled = { repairs: before?.repairs ?? draft.work.repairs, improvement: before?.improvement };
  await savePausedTurn({ ...draft, work: { ...draft.work, ...unsettled } }, ports);
  return true;
}

function leftUnfinished(paused: Draft, outcome: Outcome): Draft {
  return { ...paused, work: { ...carriedOn(paused.work, Date.now()), outcome } };
}
