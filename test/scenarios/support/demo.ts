import { mkdir, mkdtemp, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { launchLathe } from '../../../app/cli/demo/lathe-process.ts';
import { findProgram } from '../../../lib/util/find-program.ts';
import { processesIn } from './processes.ts';
import { PATH } from './stage.ts';

/** `programs` are shell scripts that come first on PATH. With `bare`, PATH has no agent CLI. */
export async function demo(
  args,
  { programs = {}, bare = false, stopAt = undefined, visit = undefined, wrapper = [] } = {},
) {
  const dir = await mkdtemp(join(tmpdir(), 'lathe-demo-test-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  const [bin, TMPDIR] = [join(dir, 'bin'), join(dir, 'tmp')];
  await Promise.all([mkdir(bin), mkdir(TMPDIR)]);
  for (const [name, script] of Object.entries(programs))
    await writeFile(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const basics =
    'node npm git sh sed grep mv cat head tail find tr sort comm ls rm chmod dirname readlink env redis-server'.split(
      ' ',
    );
  for (const name of bare ? basics : []) {
    const program = await findProgram(name, PATH);
    if (program) await symlink(program, join(bin, name));
  }
  // The user's own settings must play no part.
  await writeFile(join(dir, '.env'), 'REDIS_URL=redis://127.0.0.1:1\n');
  const env = { PATH: bare ? bin : bin + delimiter + PATH, HOME: dir, TMPDIR, LATHE_SANDBOX: 'nonsense' };
  const lathe = launchLathe(['demo', ...args], env, dir, wrapper);
  if (stopAt) {
    const match = await lathe.printed(stopAt);
    await Promise.resolve(visit?.(match, lathe)).finally(() => lathe.signal('SIGINT'));
  }
  const exitCode = await lathe.exitCode;
  expect(await readdir(TMPDIR)).toEqual([]);
  await expect.poll(() => processesIn(dir)).toEqual([]);
  return { exitCode, output: lathe.output() };
}
