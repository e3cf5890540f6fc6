import type { Flags } from '../intent/payload.ts';
import type { TaskCommand } from './table.ts';

export const STEERING = ['approve', 'reject', 'cancel', 'retry'] as const;
export type Steering = (typeof STEERING)[number];

export type Command =
  | { name: TaskCommand; flags: Flags; instructions: string; preface?: string }
  | { name: 'answer'; intentId?: string; text: string }
  | { name: Steering; intentId?: string; reason: string }
  | { name: 'status' | 'help' };

export type Mistake =
  | { kind: 'unknown-command' | 'unknown-flag' | 'unknown-runner'; typed: string; suggestion?: string }
  | {
      kind: 'only-for-evals' | 'missing-value' | 'needless-value' | 'repeated-flag' | 'misplaced-flag';
      typed: string;
    }
  | { kind: 'unreadable' }
  | { kind: 'bad-budget' | 'bad-model' | 'bad-trials' | 'only-for-tasks' | 'missing-text'; typed: string };

export type Parsed<T> = { ok: T } | { mistake: Mistake };
