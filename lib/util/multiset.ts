export function countsOf(keys: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

/** Each of `others` takes away one item with the same key. */
export function subtract<T>(items: T[], others: T[], keyOf: (item: T) => string = String): T[] {
  const counts = countsOf(others.map((other) => keyOf(other)));
  return items.filter((item) => {
    const key = keyOf(item);
    const left = counts.get(key) ?? 0;
    counts.set(key, left - 1);
    return left <= 0;
  });
}
