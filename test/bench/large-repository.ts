import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll } from 'vitest';

const IDENTITY = ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com'];

export async function gitIn(cwd, ...args) {
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  return (await execa('git', [...IDENTITY, ...args], { cwd, env, extendEnv: false })).stdout;
}

/** About 2.4 kB that compress as source code does. */
function sourceOf(path) {
  const name = (line) => createHash('md5').update(`${path}:${line}`).digest('hex').slice(0, 8);
  return Array.from(
    { length: 40 },
    (_, line) => `export const value_${name(line)} = compute(${line}, 'some argument');\n`,
  ).join('');
}

/** 10,000 files in 500 folders, in one commit. `scratch` is a folder beside it. */
export async function largeRepository() {
  const scratch = await mkdtemp(join(tmpdir(), 'lathe-bench-'));
  afterAll(() => rm(scratch, { recursive: true, force: true }));
  const source = join(scratch, 'source');
  for (let index = 0; index < 500; index++) {
    const folder = join(`package-${index % 20}`, `module-${index}`);
    await mkdir(join(source, folder), { recursive: true });
    const paths = Array.from({ length: 20 }, (_, file) => join(folder, `file-${file}.txt`));
    await Promise.all(paths.map((path) => writeFile(join(source, path), sourceOf(path))));
  }
  await gitIn(source, 'init', '--quiet', '--initial-branch=main');
  await gitIn(source, 'add', '.');
  await gitIn(source, '-c', 'gc.auto=0', 'commit', '--quiet', '--message=Start');
  await gitIn(source, 'repack', '-adq');
  return { scratch, source };
}
