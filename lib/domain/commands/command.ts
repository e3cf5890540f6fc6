import type { Flags } from '../intent/payload.ts';
import type { ControlCommand } from './control.ts';
import type { TaskCommand } from './table.ts';
import type { NearMiss } from './trigger.ts';

/** What a check run's buttons can do. */
export const BUTTON_ACTIONS = ['approve', 'reject', 'cancel', 'retry'] as const satisfies ControlCommand[];
export type ButtonAction = (typeof BUTTON_ACTIONS)[number];

export type Command =
  | { name: TaskCommand; flags: Flags; instructions: string; preface?: string; isPlain?: true }
  | { name: 'answer' | 'steer'; intentId?: string; text: string }
  | {
      name: Exclude<ControlCommand, 'answer' | 'steer'>;
      intentId?: string;
      reason: string;
      overrides?: Flags;
    }
  | { name: 'status' | 'help' };

/** Why a comment that looks like a command is not one. */
export type Mistake =
  | { kind: 'unknown-command' | 'unknown-flag' | 'unknown-runner'; typed: string; suggestion?: string }
  | {
      kind: 'only-for-evals' | 'missing-value' | 'needless-value' | 'repeated-flag' | 'misplaced-flag';
      typed: string;
    }
  | { kind: 'unreadable' }
  | { kind: 'near-miss'; miss: NearMiss }
  | { kind: 'ambiguous' | 'hints-or-request'; typed: string }
  | { kind: 'bad-budget' | 'bad-model' | 'bad-trials' | 'only-for-tasks'; typed: string }
  | { kind: 'missing-text' | 'needless-text'; typed: string };

export type Parsed<T> = { ok: T } | { mistake: Mistake };
