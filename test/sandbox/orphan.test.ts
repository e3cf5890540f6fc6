import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { bwrapArguments } from '../../lib/infra/sandbox/bwrap/arguments.ts';
import { viewHost } from '../../lib/infra/sandbox/bwrap/host-view.ts';
import { findInitProcess } from '../../lib/infra/sandbox/bwrap/init-process.ts';
import { withThreadCeiling } from '../../lib/infra/sandbox/bwrap/limits.ts';
import { findOwnPrograms } from '../../lib/infra/sandbox/bwrap/own-programs.ts';
import { createScratch } from '../../lib/infra/sandbox/bwrap/scratch.ts';
import { findProgram } from '../../lib/util/find-program.ts';
import { emptySandbox, onHost, settingsWith, temporaryFolder } from './support.ts';

test('a sandbox whose Lathe died before bwrap could watch it runs nothing, and leaves no relay', async () => {
  const { sandbox: empty } = await emptySandbox();
  const folders = { workspace: onHost(empty, 'workspace'), home: onHost(empty, 'home') };
  const { searchPath, sandbox } = settingsWith();
  const socketPath = join(await temporaryFolder(), 'relay.sock');
  const proxy = createServer().listen(socketPath);
  onTestFinished(() => proxy.close());
  await once(proxy, 'listening');
  const args = bwrapArguments({
    folders,
    command: { argv: ['touch', 'ran'], relay: { socketPath, env: () => ({}) } },
    view: await viewHost({ programs: await findOwnPrograms(searchPath), readOnlyPaths: [], hidden: [] }, []),
    scratch: await createScratch(folders.home),
    limits: await withThreadCeiling(sandbox.limits),
    asRoot: process.getuid() === 0,
  }).filter((arg) => arg !== '--die-with-parent');
  const stdio = ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'];
  const bwrap = spawn(await findProgram('bwrap', searchPath), args, { env: {}, stdio });
  const init = await findInitProcess(await text(bwrap.stdio[4]));
  onTestFinished(() => init.kill());

  bwrap.stdio[3].destroy();

  // A process that has ended keeps no namespace, even before it is reaped.
  await expect.poll(() => existsSync(`/proc/${init.pid}/ns/net`), { timeout: 15_000 }).toBe(false);
  expect(existsSync(join(folders.workspace, 'ran'))).toBe(false);
});
