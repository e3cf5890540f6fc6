import type { RunnerName } from '../config/runner-names.ts';
import type { Archiver } from '../control-branch/archiver.ts';
import type { Mirror } from '../git/mirror.ts';
import type { Author } from '../git/objects.ts';
import type { Outcome } from '../outcome/outcome.ts';
import type { Spending } from '../outcome/report.ts';
import type { RunLimits } from '../policy/limits.ts';
import type { Policy } from '../policy/policy.ts';
import type { Meter } from '../proxy/meter.ts';
import type { Redactor } from '../redact/redactor.ts';
import type { RunAgent } from '../runners/agent.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** The code that a task is about. It is known, and can be checked out, before the task is approved. */
export interface Source {
  type: 'pr';
  id: string;
  subject: string;
  url: string;
  head: { sha: string; ref: string; branch: string };
  base: { sha: string; branch: string };
  isFork: boolean;
  control: { sha?: string; branch: string };
}

export interface Task {
  runId: string;
  mode: 'process';
  source: Source;
  input: { instructions: string; title: string; description: string };
  runner: RunnerName;
  model?: string;
  limits: RunLimits;
  policy: Policy;
  keepsTranscripts: boolean;
  requester: string;
  approver: string;
}

/** Where a run's progress is saved. One `write` is atomic. */
export interface Journal {
  read(name: string): Promise<Buffer | undefined>;
  write(entries: Record<string, string | Buffer>): Promise<void>;
}

export interface RunMeter extends Meter {
  /** Over all of the run's starts. */
  total(): Promise<Spending>;
}

export interface Destination {
  author(): Promise<Author>;
  /** Told of each commit before it is pushed. An outcome is a veto, and ends the run that way. */
  clear(commit: { sha: string; parent: string }): Promise<Outcome | undefined>;
}

export interface TaskPorts {
  mirror: Mirror;
  archiver: Archiver;
  workspace: Workspace;
  sandbox: 'bwrap' | 'none';
  runAgent: RunAgent;
  redactor: Redactor;
  journal: Journal;
  meter: RunMeter;
  destination: Destination;
  /** Cancels the run, unless its reason is an `Interruption`. */
  signal: AbortSignal;
  /** What else the caller wants in `summary.json`. */
  provenance(): Promise<Record<string, string>>;
  /** False if the caller will call `runTask` again after this fault, to go on from what was saved. */
  givesUpOn(fault: unknown, phase: 'produce' | 'publish' | 'record'): boolean;
}

/** This process must stop, but the run goes on, later or elsewhere. */
export class Interruption extends Error {
  override name = 'Interruption';
}
