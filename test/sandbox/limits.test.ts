import { stat } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { emptySandbox, limitHit, onHost, processTag, SUCCESS } from './support.ts';

const MB = 1024 * 1024;

describe('the memory limit', () => {
  const open = () => emptySandbox('bwrap', { LATHE_SANDBOX_MEMORY_MB: '150' });
  const hold = (mb, ms) =>
    `node -e 'const held = Buffer.alloc(${mb * MB}, 1); setTimeout(() => held, ${ms})'`;

  test('counts the whole sandbox', async () => {
    const { sh } = await open();
    expect((await sh(hold(60, 300))).ending).toEqual(SUCCESS);
    expect((await sh(`for i in 1 2 3; do ${hold(60, 600_000)} & done; wait`)).ending).toEqual(
      limitHit('memory'),
    );
  });

  test('counts once what forked processes share', async () => {
    const { sh } = await open();
    const script =
      "held=$(head -c 20000000 /dev/zero | tr '\\0' x); for i in $(seq 20); do (sleep 0.5; :) & done; wait";
    expect((await sh(script)).ending).toEqual(SUCCESS);
  });

  test('leaves address space free, which WebAssembly needs', async () => {
    const { node } = await open();
    expect((await node('new WebAssembly.Memory({ initial: 1, maximum: 65536 })')).ending).toEqual(SUCCESS);
  });

  test('cannot be dodged in /tmp or /dev/shm, which lie on the same disk as the home', async () => {
    const { sh } = await open();
    expect((await sh('stat -c %d ~ /tmp /dev/shm | uniq | wc -l')).text).toBe('1');
  });
});

describe('the process limit', () => {
  const open = () => emptySandbox('bwrap', { LATHE_SANDBOX_PROCESSES: '16' });

  test.each([
    ['waits for them', 'wait'],
    ['ends at once', 'exit 0'],
  ])('stops a command that starts too many and %s', async (_, then) => {
    const { sh } = await open();
    const { tag, count } = processTag();
    const script = `for i in $(seq 20); do (sleep 600; : ${tag}) & done; ${then}`;
    expect((await sh(script)).ending).toEqual(limitHit('processes'));
    expect(await count()).toBe(0);
  });

  test('has a ceiling that the kernel holds, and the command cannot raise', async () => {
    const { sh } = await open();
    const script =
      'prlimit --nproc --raw --noheadings -o SOFT,HARD; prlimit --nproc=1000 true || echo refused';
    expect((await sh(script)).text).toBe('320 320\nrefused');
  });

  test('counts each run alone, though together they pass the ceiling', async () => {
    const sandboxes = await Promise.all([open(), open()]);
    const bothUp = new AbortController();
    let up = 0;
    const options = {
      env: { UV_THREADPOOL_SIZE: '200' },
      signal: bothUp.signal,
      onLine: () => ++up === sandboxes.length && bothUp.abort(),
    };
    const script = `await (await import('node:fs/promises')).stat('.'); console.log('up'); setTimeout(() => {}, 6e5)`;
    const results = await Promise.all(sandboxes.map(({ node }) => node(script, options)));
    for (const result of results) expect(result).toMatchObject({ ending: { kind: 'aborted' }, text: 'up' });
  });
});

describe('the file-size limit', () => {
  const open = () => emptySandbox('bwrap', { LATHE_SANDBOX_FILE_MB: '1' });

  test.each([
    ['the command itself', 'exec head -c 5000000 /dev/zero > big'],
    ['a child, whose failure is ignored', 'head -c 5000000 /dev/zero > big; true'],
    ['a child, while the command goes on', 'head -c 5000000 /dev/zero > ~/big; sleep 600'],
    ['a writer that ignores the signal', `node -e "fs.writeFileSync('/tmp/big', Buffer.alloc(5e6))"; true`],
    ['a writer that skips ahead', 'exec truncate -s 1G big'],
  ])('reports %s', async (_, script) => {
    const { sh } = await open();
    expect((await sh(script)).ending).toEqual(limitHit('file-size'));
  });

  test('cuts the file off, and does not blame the next command for it', async () => {
    const { sh, sandbox } = await open();
    await sh('head -c 5000000 /dev/zero > big');
    expect((await stat(onHost(sandbox, 'workspace/big'))).size).toBe(MB + 1);
    expect((await sh('true')).ending).toEqual(SUCCESS);
  });

  test('allows a file that just fits, and a larger one that was there', async () => {
    const { sh, sandbox } = await open();
    await sandbox.writeFiles('workspace', { asset: Buffer.alloc(2 * MB) });
    expect((await sh(`head -c ${MB} asset > fits && touch asset`)).ending).toEqual(SUCCESS);
  });
});
