import { z } from 'zod';

const SHOWN = 30;

/** The start of a list that may be too long to store or show. */
export interface Excerpt<T> {
  first: T[];
  total: number;
}

export function excerpt<T>(all: T[]): Excerpt<T> {
  return { first: all.slice(0, SHOWN), total: all.length };
}

export function excerptOf<T>(item: z.ZodType<T>): z.ZodType<Excerpt<T>> {
  return z.object({ first: z.array(item), total: z.number() });
}
