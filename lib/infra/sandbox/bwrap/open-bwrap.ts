import { lchown, mkdir, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeFolder } from '../../../util/files.ts';
import { findProgram } from '../../../util/find-program.ts';
import { runSystemTool, SYSTEM_PATH } from '../../../util/processes.ts';
import type { SandboxSettings } from '../../../util/settings/settings.ts';
import type { Sandbox, SandboxCommand, SandboxResult } from '../sandbox.ts';
import { StartFailure, supervise } from '../supervise.ts';
import { noAgentUser, notLinux, programMissing, trialFailed } from '../unavailable.ts';
import { UTILITIES } from './arguments.ts';
import { type Exposure, viewHost } from './host-view.ts';
import { launch } from './launch.ts';
import { AGENT_ID, INSIDE, locateTool } from './layout.ts';
import { type Limits, withThreadCeiling } from './limits.ts';
import { findOwnPrograms } from './own-programs.ts';
import { createScratch } from './scratch.ts';
import { createStdio } from './stdio.ts';

export async function openBwrap(
  { readOnlyPaths, limits }: SandboxSettings,
  searchPath: string,
  hidden: string[],
): Promise<Sandbox> {
  if (process.platform !== 'linux') throw notLinux(process.platform);
  const bwrap = await findProgram('bwrap', searchPath);
  if (!bwrap) throw programMissing('bwrap', 'bubblewrap');
  for (const utility of UTILITIES) {
    if (!(await findProgram(utility, SYSTEM_PATH))) throw programMissing(utility, 'util-linux');
  }
  const programs = await findOwnPrograms(searchPath);
  const sandbox = bwrapSandbox(bwrap, { programs, readOnlyPaths, hidden }, await withThreadCeiling(limits));
  await tryOut(sandbox);
  return sandbox;
}

function bwrapSandbox(bwrap: string, exposure: Exposure, limits: Limits): Sandbox {
  const asRoot = process.getuid?.() === 0;

  async function handOver(...folders: string[]): Promise<void> {
    if (!asRoot || folders.length === 0) return;
    await runSystemTool('chown', ['-R', '-P', '-h', '--', `${AGENT_ID}:${AGENT_ID}`, ...folders]);
  }

  async function run(command: SandboxCommand): Promise<SandboxResult> {
    const view = await viewHost(exposure, command.tools ?? []);
    if (asRoot && command.relay) await lchown(command.relay.socketPath, AGENT_ID, AGENT_ID);
    const scratch = await createScratch(command.box.home);
    try {
      await createStdio(scratch.folder, command);
      const plan = { command, view, scratch, limits, asRoot };
      return await supervise(command, (stop) => launch(bwrap, plan, stop));
    } finally {
      await removeFolder(scratch.folder);
    }
  }

  return { kind: 'bwrap', locate: () => ({ ...INSIDE }), locateTool, handOver, run, remove: removeFolder };
}

async function tryOut(sandbox: Sandbox): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'lathe-trial-'));
  try {
    const empty = join(folder, 'empty');
    await mkdir(empty);
    await sandbox.handOver(empty).catch((error: Error) => {
      throw noAgentUser(error.message);
    });
    const { ending, stderr } = await sandbox.run({
      box: { workspace: empty, home: empty, objects: empty },
      argv: ['sh', '-c', 'node --version && git --version'],
      timeoutMs: 60_000,
      maxOutputBytes: 4096,
    });
    if (ending.kind !== 'exited' || ending.code !== 0) throw trialFailed(stderr || JSON.stringify(ending));
  } catch (error) {
    throw error instanceof StartFailure ? trialFailed(error.stderr) : error;
  } finally {
    await removeFolder(folder);
  }
}
