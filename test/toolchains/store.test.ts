import { mkdir, readdir, rm, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ToolchainStore } from '../../lib/task/toolchains/store.ts';
import { temporaryFolder } from '../sandbox/support.ts';

const { signal } = new AbortController();
const keyOf = (name) => `${name}-0123456789abcdef`;

/** Each `open` stands for another process. There is room for two entries. */
async function openStores() {
  const folder = await temporaryFolder();
  const installed = [];
  async function install(prefix) {
    installed.push(prefix);
    await mkdir(prefix);
    await writeFile(join(prefix, 'program'), Buffer.alloc(100_000, 1));
  }
  const open = () => new ToolchainStore(folder, 250_000);
  const add = (name, how = install) =>
    open().add({ key: keyOf(name), version: '1', request: name }, signal, how);
  const names = async () =>
    (await readdir(folder)).flatMap((name) => /^(\w)-/.exec(name)?.[1] ?? []).join('');
  return { folder, installed, open, add, names };
}

test('two processes that want one program install it once, and only its request finds it', async () => {
  const { installed, open, add } = await openStores();
  const both = await Promise.all([add('a'), add('a')]);
  const found = await open().find('a', signal);
  expect([...both, found].map(({ prefix }) => prefix)).toEqual([installed[0], installed[0], installed[0]]);
  expect(installed).toHaveLength(1);
  expect(await open().find('another', signal)).toBeUndefined();
  for (const { release } of [...both, found]) await release();
});

test('evicts the least recently used, but nothing that a live process holds', async () => {
  const { folder, open, add, names } = await openStores();
  const held = await add('a');
  for (const [second, name] of ['b', 'c', 'd'].entries()) {
    await (await add(name)).release();
    await utimes(join(folder, keyOf('a'), 'label.json'), 0, 0);
    await utimes(join(folder, keyOf(name), 'label.json'), second + 1, second + 1);
  }
  expect(await names()).toBe('acd');

  const ofDeadProcess = join(folder, keyOf('c'), 'leases', 'old.lock');
  await mkdir(ofDeadProcess);
  await utimes(ofDeadProcess, 0, 0);
  await open().trim(0);
  expect(await names()).toBe('a');
  await held.release();
  await open().trim(0);
  expect(await names()).toBe('');
});

test('an install that was cut short, or that the operator deleted, is made again', async () => {
  const { installed, open, add } = await openStores();
  const crash = (prefix) => mkdir(prefix).then(() => Promise.reject(new Error('Killed')));
  await expect(add('a', crash)).rejects.toThrow('Killed');
  expect(await open().find('a', signal)).toBeUndefined();
  await (await add('a')).release();
  await rm(installed[0], { recursive: true });
  expect(await open().find('a', signal)).toBeUndefined();
  await (await add('a')).release();
  expect(installed).toHaveLength(2);
});
