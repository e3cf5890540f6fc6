import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { connect } from 'node:net';
import { promisify } from 'node:util';

/** Where the system's own tools are, on the host and in a sandbox alike. */
export const SYSTEM_PATH = '/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin';

/** Runs a system tool on the host. Unlike Node's file functions, these walk trees deeper than PATH_MAX. */
export async function runSystemTool(tool: string, args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(tool, args, { env: { PATH: SYSTEM_PATH, LC_ALL: 'C' } });
  return stdout;
}

/** Whether a process accepts connections on this unix socket. */
export async function isListening(socketPath: string): Promise<boolean> {
  const socket = connect(socketPath);
  try {
    await once(socket, 'connect');
    return true;
  } catch (error) {
    // Only these two prove that nobody is there. A full backlog, for one, does not.
    return !['ENOENT', 'ECONNREFUSED'].includes((error as NodeJS.ErrnoException).code ?? '');
  } finally {
    socket.destroy();
  }
}

/** A negative `pid` names a process group. */
export function killIfRunning(pid: number, signal: NodeJS.Signals = 'SIGKILL'): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already. For a group of zombies, macOS says EPERM where Linux says ESRCH.
  }
}
