import type { IncomingHttpHeaders } from 'node:http';
import type { ModelRequest, Move, StepUsage } from './script.ts';

export interface Turn {
  /** Unique. It is also the id of the tool call, if the turn makes one. */
  id: string;
  move: Exclude<Move, { hang: true } | { status: number }>;
  usage: StepUsage;
}

/** One answer in both forms. The request's `stream` flag picks between them. */
export interface Answer {
  whole: object;
  events: { type: string; [field: string]: unknown }[];
}

/** How one provider's API words things. */
export interface Dialect {
  api: ModelRequest['api'];
  keyOf(headers: IncomingHttpHeaders): string | undefined;
  toolResults(body: unknown): Record<string, string>;
  answer(request: ModelRequest, turn: Turn): Answer;
}

export function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value !== 'object' || value === null) return '';
  return Object.values(value).map(textOf).filter(Boolean).join('\n');
}
