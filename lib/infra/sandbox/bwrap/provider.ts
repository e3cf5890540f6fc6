import { lchown, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findProgram } from '../../../util/find-program.ts';
import { SYSTEM_PATH } from '../../../util/processes.ts';
import type { SandboxSettings } from '../../../util/settings/settings.ts';
import { type HostFolders, hostSandbox } from '../host/host-sandbox.ts';
import type { Sandbox, SandboxCommand, SandboxProvider, SandboxResult } from '../sandbox.ts';
import { StartFailure, supervise } from '../supervise.ts';
import { UTILITIES } from './arguments.ts';
import { viewHost } from './host-view.ts';
import { launch } from './launch.ts';
import { AGENT_ID, INSIDE, toolPath } from './layout.ts';
import { withThreadCeiling } from './limits.ts';
import { findOwnPrograms } from './own-programs.ts';
import { noAgentUser, notLinux, programMissing, trialFailed } from './remedies.ts';
import { createScratch, removeScratch } from './scratch.ts';
import { createStdio } from './stdio.ts';

export async function openBwrap(
  { readOnlyPaths, limits: configured }: SandboxSettings,
  searchPath: string,
  hidden: string[] = [],
): Promise<SandboxProvider> {
  if (process.platform !== 'linux') throw notLinux(process.platform);
  const bwrap = await findProgram('bwrap', searchPath);
  if (!bwrap) throw programMissing('bwrap', 'bubblewrap');
  for (const utility of UTILITIES) {
    if (!(await findProgram(utility, SYSTEM_PATH))) throw programMissing(utility, 'util-linux');
  }
  const exposure = { programs: await findOwnPrograms(searchPath), readOnlyPaths, hidden };
  const limits = await withThreadCeiling(configured);
  const asRoot = process.getuid?.() === 0;

  const run = async (command: SandboxCommand, folders: HostFolders): Promise<SandboxResult> => {
    const view = await viewHost(exposure, command.tools ?? []);
    if (asRoot && command.relay) await lchown(command.relay.socketPath, AGENT_ID, AGENT_ID);
    const scratch = await createScratch(folders.home, command.loopbackNames);
    try {
      await createStdio(scratch.folder, command);
      const plan = { command, folders, view, scratch, limits, asRoot };
      return await supervise(command, (stop) => launch(bwrap, plan, stop));
    } finally {
      await removeScratch(scratch);
    }
  };

  const traits = { kind: 'bwrap', isIsolated: true } as const;
  const runtime = { ...traits, inside: INSIDE, owner: asRoot ? AGENT_ID : undefined, toolPath, run };
  await tryOut(hostSandbox(runtime, await mkdtemp(join(tmpdir(), 'lathe-trial-'))));
  return { ...traits, open: (id, visibleAt) => hostSandbox(runtime, id, visibleAt) };
}

async function tryOut(sandbox: Sandbox): Promise<void> {
  try {
    await sandbox.create().catch((error: NodeJS.ErrnoException) => {
      throw error.syscall === 'lchown' ? noAgentUser(error.message) : error;
    });
    const { ending, stderr } = await sandbox.run({
      argv: ['sh', '-c', 'node --version && git --version'],
      timeoutMs: 60_000,
      maxOutputBytes: 4096,
    });
    if (ending.kind !== 'exited' || ending.code !== 0) throw trialFailed(stderr || JSON.stringify(ending));
  } catch (error) {
    throw error instanceof StartFailure ? trialFailed(error.stderr) : error;
  } finally {
    await sandbox.dispose();
  }
}
