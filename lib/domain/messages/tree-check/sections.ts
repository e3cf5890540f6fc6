import type { Excerpt } from '../../outcome/excerpt.ts';

/** A list for a comment or a terminal. */
export interface Section {
  title: string;
  rows: Excerpt<Row>;
}

/** A terminal shows the two as columns. */
export type Row = [subject: string, remark?: string];

/** Sets off the repository's words from Lathe's. */
export type Quote = (text: string) => string;

/** None without rows. */
export function section(title: string, rows: Row[], total: number = rows.length): Section[] {
  return total > 0 ? [{ title, rows: { first: rows, total } }] : [];
}
