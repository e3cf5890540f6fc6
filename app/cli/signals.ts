import type { Lifetime } from '../lifetime.ts';
import { EXIT } from './local/exit.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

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

/** For a local command, until what this returns is called. A second signal ends the process. */
export function cancelOnSignal(cancel: AbortController, onFirst: () => void): () => void {
  let firstAt: number | undefined;
  function onSignal(): void {
    if (firstAt === undefined) onFirst();
    firstAt ??= performance.now();
    cancel.abort();
    if (performance.now() - firstAt > ECHO_MS) process.exit(EXIT.canceled);
  }
  for (const signal of SIGNALS) process.on(signal, onSignal);
  return () => {
    for (const signal of SIGNALS) process.off(signal, onSignal);
  };
}
