import type { Meter } from './meter.ts';

/** A shorter wait is only a busy store. */
const OUTAGE_MS = 2000;

/** The same meter, and how long outages of its store have held requests up. Waits that overlap count once. */
export function timeWaits(meter: Meter): { meter: Meter; waitedMs(): number } {
  let [waitedMs, countedUntil] = [0, 0];

  function timed<T>(call: Promise<T>): Promise<T> {
    const askedAt = Date.now();
    return call.finally(() => {
      const now = Date.now();
      if (now - askedAt < OUTAGE_MS) return;
      waitedMs += now - Math.max(askedAt, countedUntil);
      countedUntil = now;
    });
  }

  const reserve = meter.reserve?.bind(meter);
  return {
    meter: {
      remainingUsd: () => timed(meter.remainingUsd()),
      record: (usage) => timed(meter.record(usage)),
      reserve:
        reserve &&
        (async (worstCaseUsd) => {
          const release = await timed(reserve(worstCaseUsd));
          return release && (() => timed(release()));
        }),
    },
    waitedMs: () => waitedMs,
  };
}
