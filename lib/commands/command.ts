import type { Flags } from '../intent/intent.ts';

export const STEERING = ['approve', 'reject', 'cancel', 'retry'] as const;
export type Steering = (typeof STEERING)[number];

export type Command =
  | { name: 'process'; flags: Flags; instructions: string }
  | { name: Steering; intentId?: string; reason: string }
  | { name: 'status' | 'help' };

export type Mistake =
  | { kind: 'unknown-command' | 'unknown-flag' | 'unknown-runner'; typed: string; suggestion?: string }
  | { kind: 'unavailable' | 'missing-value' | 'repeated-flag' | 'misplaced-flag'; typed: string }
  | { kind: 'bad-budget' | 'bad-model' | 'only-for-process'; typed: string };

export type Parsed<T> = { ok: T } | { mistake: Mistake };
