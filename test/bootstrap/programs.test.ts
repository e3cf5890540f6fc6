import { readFile, rm } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { makeClone, onPlatform, STAND_INS } from './clone.ts';

const linux = onPlatform('linux');
const apt = { 'apt-get': STAND_INS['apt-get'], 'dpkg-deb': STAND_INS['dpkg-deb'] };
const offline = 'echo "Could not resolve the mirror" >&2; exit 100';

test('uses the programs on PATH and downloads nothing', async () => {
  const clone = await makeClone({ ...apt, 'redis-server': '', bwrap: '' });
  expect((await clone.setUp('test', linux)).exitCode).toBe(0);
  expect(await clone.callsTo('apt-get')).toEqual([]);
});

test("unpacks Debian's builds once, with their missing libraries and lists of its own", async () => {
  const clone = await makeClone({ ...apt, conda: STAND_INS.conda });
  expect((await clone.setUp('test', linux)).exitCode).toBe(0);

  expect(await clone.launch('redis-server')).toBe('debian a b');
  expect(await clone.launch('bwrap')).toBe('debian a b');
  const calls = await clone.callsTo('apt-get');
  expect(calls[0]).toMatch(/ update$/);
  expect(calls[2]).toMatch(/ download redis-server redis-tools libneeded1$/);
  for (const call of calls) expect(call).toContain(`Dir::State::Lists=${clone.path('.tools')}`);

  expect(await clone.setUp('test', linux)).toMatchObject({ exitCode: 0, stderr: '' });
  expect(await clone.callsTo('apt-get')).toEqual(calls);
});

test('gives the tests a whole Python of their own, if the sandbox would not see the one on PATH', async () => {
  const clone = await makeClone({ ...apt, 'redis-server': '', bwrap: '', python3: '' });
  await rm(clone.path('.tools'), { recursive: true });
  expect((await clone.setUp('test', linux)).exitCode).toBe(0);
  expect(await clone.launch('python3')).toBe('debian a b');
  expect((await clone.callsTo('apt-get')).at(-1)).toMatch(/ download python3-venv python3-minimal$/);
  expect(await readFile(clone.path('.tools/python3/usr/lib/_sysconfigdata_arch.py'), 'utf8')).toBe(
    `"${clone.path('.tools/python3/usr/share/python-wheels/')}"\n`,
  );
});

test("gives the tests Debian's Chromium with a font, and asks conda-forge for none", async () => {
  const clone = await makeClone({ ...apt, 'apt-get': offline, conda: '', 'redis-server': '', bwrap: '' });
  await clone.takeOffPath('chromium');
  expect((await clone.setUp('demo', linux)).exitCode).toBe(0);
  expect((await clone.setUp('test', linux)).stderr).toContain('sudo apt-get install chromium');
  expect(await clone.callsTo('conda')).toEqual([]);

  await clone.putOnPath('apt-get', apt['apt-get']);
  expect((await clone.setUp('test', linux)).exitCode).toBe(0);
  expect(await clone.launch('chromium')).toBe('debian a b');
  expect((await clone.callsTo('apt-get')).at(-1)).toMatch(/ download chromium-headless-shell .* fonts-/);
});

test('goes on when one of the sources fails to update', async () => {
  const broken = `case "$*" in *update) ${offline};; esac\n${apt['apt-get']}`;
  const clone = await makeClone({ ...apt, 'apt-get': broken });
  await clone.setUp('test', linux);
  expect(await clone.launch('redis-server')).toBe('debian a b');
});

test.each(['micromamba', 'mamba', 'conda'])('falls back on conda-forge alone, through %s', async (client) => {
  const clone = await makeClone({ ...apt, 'apt-get': offline, [client]: STAND_INS.conda, bwrap: '' });
  expect((await clone.setUp('test', linux)).exitCode).toBe(0);
  expect(await clone.launch('redis-server')).toBe('conda a b');
  expect(await clone.callsTo(client)).toEqual([
    expect.stringMatching(/ --override-channels --channel conda-forge redis-server$/),
  ]);
});

test('starts again after being killed in the middle of unpacking', async () => {
  const clone = await makeClone({ ...apt, 'dpkg-deb': `${apt['dpkg-deb']}\nkill -9 $PPID` });
  expect((await clone.setUp('test', linux)).signal).toBe('SIGKILL');
  expect(clone.has('.tools/bin/redis-server')).toBe(false);

  await clone.putOnPath('dpkg-deb', apt['dpkg-deb']);
  expect((await clone.setUp('test', linux)).exitCode).toBe(0);
  expect(await clone.launch('redis-server')).toBe('debian a b');
});

test('leaves no launcher for a program that does not run', async () => {
  const clone = await makeClone({ ...apt, 'dpkg-deb': `${apt['dpkg-deb']}\nrm -rf "$3/usr/lib"` });
  expect((await clone.setUp('test', linux)).exitCode).toBe(1);
  expect(clone.has('.tools/bin/redis-server')).toBe(false);
});

test('replaces a launcher that has stopped working', async () => {
  const clone = await makeClone(apt);
  await clone.setUp('test', linux);
  await rm(clone.path('.tools/redis-server'), { recursive: true });
  await clone.setUp('test', linux);
  expect(await clone.launch('redis-server')).toBe('debian a b');
});

test.each([
  ['linux', 'apt-get', 'sudo apt-get update && sudo apt-get install redis-server'],
  ['linux', 'dnf', 'sudo dnf install redis'],
  ['linux', 'apk', 'sudo apk add redis'],
  ['darwin', 'brew', 'brew install redis'],
])('on %s with %s, stops with the install line', async (platform, manager, line) => {
  const clone = await makeClone({ [manager]: offline, 'dpkg-deb': '' });
  const { exitCode, stderr } = await clone.setUp('demo', onPlatform(platform));
  expect(exitCode).toBe(1);
  expect(stderr.split('\n').slice(-2)).toEqual([
    'lathe: redis-server is missing. Install it with:',
    `  ${line}`,
  ]);
});

test('the demo goes on without bwrap, and the tests do not', async () => {
  const clone = await makeClone({ 'redis-server': '' });
  const stderr = expect.stringContaining('install bubblewrap');
  expect(await clone.setUp('demo', linux)).toMatchObject({ exitCode: 0, stderr });
  expect(await clone.setUp('test', linux)).toMatchObject({ exitCode: 1, stderr });
});

test('looks for bwrap on Linux only', async () => {
  const clone = await makeClone({ 'redis-server': '', conda: STAND_INS.conda });
  expect((await clone.setUp('test', onPlatform('darwin'))).exitCode).toBe(0);
  expect(await clone.callsTo('conda')).toEqual([]);
});

test('`npm start` fetches only what the settings call for', async () => {
  const clone = await makeClone(apt);
  await clone.write('.env', 'REDIS_URL=redis://127.0.0.1:6379\nLATHE_SANDBOX="none"\n');
  expect((await clone.setUp('start', linux)).exitCode).toBe(0);
  expect(await clone.callsTo('apt-get')).toEqual([]);

  await clone.setUp('start', { ...linux, LATHE_SANDBOX: 'bwrap' });
  expect(clone.has('.tools/bin/bwrap')).toBe(true);
  expect(clone.has('.tools/bin/redis-server')).toBe(false);
});
