import type { ReactNode } from 'react';
import { words } from '../text/format.ts';
import type { Tone } from '../text/outcome.ts';

const TONES: Record<Exclude<Tone, 'neutral'>, string[]> = {
  good: ['completed', 'succeeded', 'passed', 'warm', 'alive', 'proven', 'mature', 'won'],
  bad: ['failed', 'rejected', 'dangerous', 'denial', 'unreadable', 'lost'],
  waiting: [
    'awaiting_approval',
    'waiting_for_input',
    'blocked',
    'blocked_waiting_for_user',
    'draining',
    'unused',
    'surplus',
  ],
  active: ['approved', 'running', 'waking'],
};

const LABELS: Record<string, string> = { blocked_waiting_for_user: 'Needs an answer', blocked: 'Patch held' };

export function toneOf(status: string): string {
  return Object.entries(TONES).find(([, statuses]) => statuses.includes(status))?.[0] ?? 'neutral';
}

export function labelOf(status: string): string {
  return LABELS[status] ?? words(status);
}

/** The state of an Intent, a run, a Sprite, a check, a skill or an eval. */
export function Badge({ status }: { status: string }): ReactNode {
  return <span className={`badge ${toneOf(status)}`}>{labelOf(status)}</span>;
}

export function Level({ level }: { level: string }): ReactNode {
  return <span className={`level ${toneOf(level)}`}>{words(level)}</span>;
}
