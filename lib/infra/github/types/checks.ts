export interface CheckButton {
  identifier: string;
  label: string;
  description: string;
}

export interface Annotation {
  path: string;
  startLine: number;
  endLine: number;
  level: 'notice' | 'warning' | 'failure';
  title?: string;
  message: string;
}

export interface CheckRunContent {
  state:
    | 'queued'
    | 'in_progress'
    | 'action_required'
    | 'success'
    | 'neutral'
    | 'failure'
    | 'cancelled'
    | 'timed_out';
  title: string;
  summary: string;
  text?: string;
  buttons: CheckButton[];
  detailsUrl?: string;
  /** At most 50. Each write appends them to those that the run has. */
  annotations?: Annotation[];
}

export interface CheckRunKey {
  name: string;
  headSha: string;
  externalId: string;
}

export interface CheckRunState {
  id: number;
  /** Absent until it is completed. */
  conclusion?: string;
}

export interface FailedCheck {
  /** `<workflow> / <job>`, or another App's check name. */
  name: string;
  failedStep?: string;
  /** The last 1 MB of an Actions job's log, or the title of another App's output. Absent, with `unavailable`, when it cannot be had. */
  log?: string;
  /** The rest of another App's output, with whatever it hides. */
  markdown?: string[];
  unavailable?: string;
}

export const MAX_CHECKS = 10;

export interface CheckClient {
  /** This App's check runs with that key, newest first. */
  ownCheckRuns(key: CheckRunKey): Promise<CheckRunState[]>;
  createCheckRun(key: CheckRunKey, content: CheckRunContent): Promise<number>;
  updateCheckRun(id: number, content: CheckRunContent): Promise<void>;
  /** The latest attempt's failed Actions jobs on the commit, and other Apps' failed check runs; never this App's. At most `MAX_CHECKS`. */
  failedChecks(sha: string): Promise<FailedCheck[]>;
}
