import { closest, distance } from 'fastest-levenshtein';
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
  | { kind: 'bad-budget' | 'bad-model'; typed: string };

export type Parsed<T> = { ok: T } | { mistake: Mistake };

export function suggest(typed: string, known: readonly string[]): string | undefined {
  const nearest = closest(typed, known);
  if (distance(typed, nearest) <= 2) return nearest;
  return typed.length > 2 ? known.find((word) => word.startsWith(typed)) : undefined;
}
