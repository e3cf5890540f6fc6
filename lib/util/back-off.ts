const FIRST_MS = 1000;
const LONGEST_MS = 60_000;
const JITTER = 0.25;

/** The wait after so many failures in a row. `chance`, from 0 to 1, keeps workers from trying in step. */
export function backOffMs(failures: number, chance: number): number {
  if (failures === 0) return 0;
  const plain = Math.min(FIRST_MS * 2 ** (failures - 1), LONGEST_MS);
  return Math.round(plain * (1 + JITTER * (2 * chance - 1)));
}
