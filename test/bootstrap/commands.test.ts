import { once } from 'node:events';
import { readFile, rm } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { packagePath } from '../../lib/util/package.ts';
import { makeClone, pretending, STAND_INS } from './clone.ts';

const present = { 'redis-server': '', bwrap: '' };

test('each command sets up, then hands Lathe its arguments and stdout', async () => {
  const clone = await makeClone(present);
  expect((await clone.npmRun('demo', '--', '--runner', 'a b')).stdout).toBe('["demo","--runner","a b"]');
  expect((await clone.npmRun('start', '--', '--no-worker')).stdout).toBe('["serve","--no-worker"]');
  expect((await clone.npmRun('lathe', '--', 'doctor')).stdout).toBe('["doctor"]');
});

test.each(['start', 'lathe'])(
  '`npm run %s` has glibc give large buffers back, as the image does',
  async (script) => {
    const clone = await makeClone(present);
    await clone.write('app/cli/main.ts', 'console.log(process.env.MALLOC_TRIM_THRESHOLD_);');
    expect((await clone.npmRun(script)).stdout).toBe('1048576');
    expect(await readFile(packagePath('Dockerfile'), 'utf8')).toContain(
      '\nENV MALLOC_TRIM_THRESHOLD_=1048576\n',
    );
  },
);

test.each(['SIGTERM', 'SIGINT'])('%s reaches Lathe, and its exit code comes back', async (signal) => {
  const clone = await makeClone(present);
  await clone.write(
    'app/cli/main.ts',
    `process.on('${signal}', () => process.exit(7)); setTimeout(() => {}, 60000); console.log('serving');`,
  );
  const npm = clone.npmRun('start');
  await once(npm.stdout, 'data');
  npm.kill(signal);
  expect((await npm).exitCode).toBe(7);
});

test('installs packages, dev ones too, only when they differ from the lock', async () => {
  const clone = await makeClone();
  const tool = { version: '1.0.0', integrity: 'sha512-one' };
  await clone.write('node_modules/.package-lock.json', { packages: { 'node_modules/tool': tool } });
  expect((await clone.setUp('build')).exitCode).toBe(0);
  expect(await clone.callsTo('npm')).toEqual([]);

  const upgraded = { 'node_modules/tool': { version: '2.0.0', integrity: 'sha512-two' } };
  for (const packages of [upgraded, { ...upgraded, 'node_modules/added': tool }, upgraded]) {
    await clone.write('package-lock.json', { packages });
    await clone.setUp('build', { NODE_ENV: 'production' });
  }
  expect(await clone.callsTo('npm')).toEqual(Array(3).fill(expect.stringMatching(/^npm ci --include=dev /)));
});

test("a failed install stops the command with npm's words, and is tried again", async () => {
  const clone = await makeClone({ ...present, npm: 'echo "no network" >&2; exit 1' });
  const stderr = expect.stringContaining('no network');
  expect(await clone.npmRun('demo')).toMatchObject({ exitCode: 1, stdout: '', stderr });

  await clone.putOnPath('npm', STAND_INS.npm);
  expect((await clone.npmRun('demo')).stdout).toBe('["demo"]');
});

test('commands started together install once', async () => {
  const clone = await makeClone({ npm: `sleep 0.5; ${STAND_INS.npm}` });
  const runs = await Promise.all([clone.setUp('build'), clone.setUp('build')]);
  expect(runs.map(({ exitCode }) => exitCode)).toEqual([0, 0]);
  expect(await clone.callsTo('npm')).toHaveLength(1);
});

test('the build follows changed and deleted sources, and restores deleted output', async () => {
  const clone = await makeClone();
  await clone.write('app/old.ts', 'export const old = 1;');
  await clone.setUp('build');
  expect(clone.has('dist/app/old.js')).toBe(true);
  expect((await clone.setUp('build')).stderr).toBe('');

  await rm(clone.path('app/old.ts'));
  await clone.write('app/cli/main.ts', "console.log('changed');");
  await clone.setUp('build');
  expect(clone.has('dist/app/old.js')).toBe(false);

  await rm(clone.path('dist/app/cli/main.js'));
  await clone.setUp('build');
  expect(await readFile(clone.path('dist/app/cli/main.js'), 'utf8')).toContain('changed');
});

test('the dashboard is built again only when a file in it has changed, or its output has', async () => {
  const clone = await makeClone();
  const built = async () => (await clone.setUp('build', { NODE_ENV: 'test' })).stderr.match(/Building.*/g);
  await clone.write('app/schema.ts', 'export const version = 1;');
  await built();
  expect(await readFile(clone.path('dist/dashboard/index.html'), 'utf8')).toBe('production');

  await clone.write('app/dashboard/page.ts', 'export {};');
  expect(await built()).toEqual(['Building the dashboard']);
  await clone.write('app/cli/main.ts', "console.log('changed');");
  expect(await built()).toEqual(['Building']);
  await clone.write('app/schema.ts', 'export const version = 22;');
  expect(await built()).toEqual(['Building', 'Building the dashboard']);
  await rm(clone.path('dist/dashboard/index.html'));
  expect(await built()).toEqual(['Building the dashboard']);
});

test('a failed build is never taken as done', async () => {
  const clone = await makeClone();
  await clone.write('app/cli/main.ts', 'const = ;');
  const failure = { exitCode: 1, stderr: expect.stringContaining('app/cli/main.ts') };
  expect(await clone.setUp('build')).toMatchObject(failure);
  expect(await clone.setUp('build')).toMatchObject(failure);
});

test.each([
  ['20.18.3', 1],
  ['20.9.0', 1],
  ['20.19.0', 0],
  ['100.0.0', 0],
])('with Node %s the exit code is %i', async (version, exitCode) => {
  const clone = await makeClone();
  const node = pretending(`Object.defineProperty(process.versions, 'node', { value: '${version}' })`);
  const result = await clone.setUp('build', node);
  expect(result.exitCode).toBe(exitCode);
  expect(result.stderr.includes(`needs Node 20.19 or later, and this is ${version}`)).toBe(exitCode === 1);
});

test('an old or missing git is named before anything is installed', async () => {
  const clone = await makeClone({ ...present, git: 'echo "git version 2.9.5 (Apple Git-154)"' });
  expect((await clone.setUp('test')).stderr).toContain('needs git 2.39 or later, and this is 2.9.5');
  await clone.takeOffPath('git');
  expect((await clone.setUp('test')).stderr).toContain('needs git 2.39 or later, and none is on PATH');
  expect(await clone.callsTo('npm')).toEqual([]);
});
