import { secretsOf } from '../lib/util/settings/settings.ts';
import type { Addresses, LatheParts } from './lathe-parts.ts';
import { Lifetime } from './lifetime.ts';
import { createLogger } from './logger.ts';

export interface LatheOptions extends Omit<LatheParts, 'log' | 'print' | 'lifetime'> {
  role: 'server' | 'worker' | 'both';
  /** Takes the log, with the secrets removed. */
  stdout: { write(text: string): unknown };
  stderr: { write(text: string): unknown };
}

/** A Lathe that runs in the caller's process. */
export interface Lathe extends Pick<Lifetime, 'end' | 'drain'> {
  /** Undefined for a worker, which listens nowhere. */
  started: Promise<Addresses | undefined>;
  /** Settles once everything is closed. Rejects with the error that ended it, if one did. */
  closed: Promise<void>;
}

/** Starts Lathe with nothing but what it is given. It returns at once, so that a start can be ended too. */
export function createLathe({ role, stdout, stderr, ...given }: LatheOptions): Lathe {
  const lifetime = new Lifetime((message) => stderr.write(`${message}\n`));
  const log = createLogger(given.settings.logLevel, () => secretsOf(parts.settings), stdout);
  const parts: LatheParts = { ...given, lifetime, log, print: (line) => stdout.write(`${line}\n`) };
  const started = start(role, parts);
  const closed = lifetime.run(() => started);
  return { started, closed, end: lifetime.end, drain: lifetime.drain };
}

/** A worker does not load the server's libraries. */
async function start(role: LatheOptions['role'], parts: LatheParts): Promise<Addresses | undefined> {
  if (role === 'worker') return (await import('./start-worker.ts')).startLoneWorker(parts);
  return (await import('./start-server.ts')).startServer(parts, role === 'both');
}
