const Z_95 = 1.959964;

/**
 * The exact one-sided sign-flip test: the chance of a sum at least this large, if each whole-number
 * difference were as likely to have had the other sign.
 */
export function signFlipP(differences: number[]): number {
  let chances = new Map([[0, 1]]);
  for (const difference of differences) {
    const next = new Map<number, number>();
    for (const [sum, chance] of chances) {
      for (const to of [sum + difference, sum - difference]) next.set(to, (next.get(to) ?? 0) + chance / 2);
    }
    chances = next;
  }
  const observed = total(differences);
  return total([...chances].flatMap(([sum, chance]) => (sum >= observed ? chance : [])));
}

/**
 * A 95% interval for the mean of values from -1 to 1. It adds one made-up win and one loss, as Bonett and
 * Price do for paired proportions, so that a few like results do not give an interval of no width.
 */
export function meanInterval(values: number[]): [number, number] {
  const padded = [...values, 1, -1];
  const centre = mean(padded);
  const margin = Z_95 * Math.sqrt(mean(padded.map((value) => (value - centre) ** 2)) / padded.length);
  return [Math.max(-1, centre - margin), Math.min(1, centre + margin)];
}

export function mean(values: number[]): number {
  return values.length > 0 ? total(values) / values.length : 0;
}

export function total(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0);
}
