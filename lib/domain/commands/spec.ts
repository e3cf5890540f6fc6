import type { Classification } from '../intent/classification.ts';

/** A way in which the pipeline runs. Each is a row of `lib/task/pipeline/modes.ts`. */
export type Mode =
  | 'process'
  | 'update'
  | 'undo'
  | 'plan'
  | 'ask'
  | 'review'
  | 'harness'
  | 'setup'
  | 'check'
  | 'reflect'
  | 'curate'
  | 'eval';

/** A command's row in `/lathe help`. */
export type Help = { takes?: string; does: string };

/** All that sets one task command apart. Other code reads these traits, and never compares names. */
export interface CommandSpec {
  /** Without it, only Lathe can ask for the command. */
  help?: Help;
  classification: Classification;
  mode: Mode;
  /** The harness's workflow to follow, in place of the agent's choice. */
  workflow?: string;
  /** Where it may be written, if not on any pull request or issue. */
  only?: 'on-pull-requests' | 'against-the-control-branch';
  /** On a pull request against the control branch, it stands for `harness`. Others are refused there. */
  editsHarnessPulls?: boolean;
  /**
   * What the agent is given. The first three are all of the thread's context, and say what a request is about: the
   * discussion alone, the unresolved reviews, or the logs.
   * `runs` and `skills` come from the control branch. With `nothing`, no agent runs.
   */
  reads: 'discussion' | 'reviews' | 'failed-checks' | 'runs' | 'skills' | 'fixtures' | 'nothing';
  /** What it does with the thread's open plan, if anything. */
  plan?: 'follows' | 'revises';
  /** It is a mistake to write it with no text. */
  needsText?: boolean;
  /** What the agent is asked when the comment says no more. */
  byDefault?: { request: string };
  /** What comes of it. A `reply` is described to the approver in these words. */
  result:
    | 'commit'
    | 'merge'
    | 'revert'
    | 'harness-pull'
    | 'policy-pull'
    | 'skill-pull'
    | 'verdict'
    | 'check'
    | { reply: string };
}
