import type { Excerpt } from '../../../lib/domain/outcome/excerpt.ts';

export function indented(text: string): string {
  return text.trimEnd().replace(/^(?=.)/gm, '  ');
}

export function listed<T>({ first, total }: Excerpt<T>, line: (item: T) => string): string[] {
  const more = total > first.length ? [`and ${total - first.length} more`] : [];
  // A line end in a file's name could pass for a line of Lathe's.
  return [...first.map(line), ...more].map((text) => `  ${text.replace(/[\r\n]/g, '␣')}`);
}

/** Only the last column may hold wide characters. */
export function columns(rows: string[][]): string {
  const widthOf = (column: number): number =>
    rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0);
  const widths = rows[0]?.map((_, column) => widthOf(column)) ?? [];
  const line = (row: string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ');
  return rows.map((row) => line(row).trimEnd()).join('\n');
}
