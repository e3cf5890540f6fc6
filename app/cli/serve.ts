import { createLathe, type LatheOptions } from '../create-lathe.ts';
import { loadSettings } from './environment.ts';
import { endOnSignals } from './signals.ts';

/** `lathe serve` and `lathe worker` */
export async function serve(role: LatheOptions['role']): Promise<void> {
  const lathe = createLathe({
    role,
    settings: await loadSettings(process.env),
    reloadSettings: () => loadSettings(process.env),
    cwd: '.',
    nodeEnv: process.env.NODE_ENV,
    now: () => new Date(),
    // Not pino's own stream: on a full disk that tries again for ever, and the process cannot exit.
    stdout: process.stdout,
    stderr: process.stderr,
  });
  endOnSignals(lathe);
  await lathe.closed;
}
