import type { Lifetime } from '../lifetime.ts';

/** Under npm, one signal to the process group arrives twice. */
export const ECHO_MS = 1000;

/** SIGTERM drains, and a second one ends the drain. Ctrl-C and a closed terminal end at once. */
export function endOnSignals({ end, drain }: Pick<Lifetime, 'end' | 'drain'>): void {
  let firstAt: number | undefined;
  for (const name of ['SIGINT', 'SIGHUP']) process.on(name, () => end());
  process.on('SIGTERM', () => {
    firstAt ??= performance.now();
    if (performance.now() - firstAt > ECHO_MS) end();
    else drain();
  });
}
