import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { KINDS, limitHit, openBox, SUCCESS } from './support.ts';

describe.each(KINDS)('a streaming command under %s', (kind) => {
  test('asks on stderr, reads the answer, and sees the end of its input', async () => {
    const { sh } = await openBox(kind);
    const stdin = new PassThrough();
    const result = await sh('printf "name? " >&2; read -r name; echo "hello $name"; wc -c', {
      stdin,
      onErrorBytes: () => stdin.write('Ada\n'),
      onLine: (line) => line === 'hello Ada' && stdin.end('é'.repeat(500_000)),
    });
    expect(result).toMatchObject({ ending: SUCCESS, stderr: 'name? ' });
    expect(result.text).toMatch(/^hello Ada\s+1000000$/);
  });

  test('ends although its input is open and unread', async () => {
    const { run } = await openBox(kind);
    const stdin = new PassThrough();
    stdin.write(Buffer.alloc(1_000_000));
    expect((await run(['true'], { stdin })).ending).toEqual(SUCCESS);
  });

  test('has stderr counted against the output limit, once that is passed on', async () => {
    const { sh } = await openBox(kind);
    const chunks = [];
    const options = { maxOutputBytes: 5, onErrorBytes: (chunk) => chunks.push(chunk) };
    expect((await sh('yes >&2', options)).ending).toEqual(limitHit('output'));
    expect(chunks.join('')).toBe('y\ny\ny');
  });

  test('waits for a slow reader, which loses nothing when the command ends', async () => {
    const { sh, box } = await openBox(kind);
    let gotAhead = null;
    const firstPause = () => sleep(300).then(() => (gotAhead = existsSync(join(box.workspace, 'done'))));
    const slow = await sh('head -c 1000000 /dev/zero; touch done', {
      whenReady: async () => gotAhead ?? firstPause(),
    });
    expect([gotAhead, slow.stdout.length]).toEqual([false, 1_000_000]);

    const stuck = await sh('echo one; sleep 0.1; echo two', { whenReady: () => new Promise(() => {}) });
    expect(stuck).toMatchObject({ ending: SUCCESS, text: 'one\ntwo' });
  });
});

test('a box can open a streamed input by name, even after its end', async () => {
  const { sh } = await openBox();
  const result = await sh('cat /dev/stdin; cat /dev/stdin; echo done', { stdin: Readable.from(['typed\n']) });
  expect(result).toMatchObject({ ending: SUCCESS, text: 'typed\ndone' });
});
