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
  /** `<workflow> / <job>`, another App's check name, or a commit status's context. */
  name: string;
  failedSteps?: string[];
  /** From an Actions job's log: the output of each step that failed. */
  logs?: string[];
  /** The title of another App's output, or a status's description and link. */
  summary?: string;
  /** The rest of another App's output, with whatever it hides. */
  markdown?: string[];
  annotations?: string[];
  /** Such as `its log, which has expired`. */
  leftOut: string[];
}

export interface FailedChecks {
  checks: FailedCheck[];
  leftOut: string[];
}

export interface CheckClient {
  /** This App's check runs with that key, newest first. */
  ownCheckRuns(key: CheckRunKey): Promise<CheckRunState[]>;
  createCheckRun(key: CheckRunKey, content: CheckRunContent): Promise<number>;
  updateCheckRun(id: number, content: CheckRunContent): Promise<void>;
  /** The latest attempt's failed Actions jobs, other Apps' failed check runs, and failed commit statuses. */
  failedChecks(sha: string): Promise<FailedChecks>;
}
