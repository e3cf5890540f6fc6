import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { KINDS, limitHit, openBox, processTag, SUCCESS, serve } from './support.ts';

describe.each(KINDS)('a command under %s', (kind) => {
  test('runs in the workspace, and gives its output and exit code', async () => {
    const { sh, sandbox, box, folder } = await openBox(kind);
    const result = await sh('pwd; echo kept > file; echo mine > ~/file; echo warning >&2; exit 3');
    expect(result).toMatchObject({
      ending: { kind: 'exited', code: 3 },
      text: sandbox.locate(box).workspace,
      stderr: 'warning\n',
    });
    expect(await readFile(join(box.workspace, 'file'), 'utf8')).toBe('kept\n');
    expect(await readFile(join(box.home, 'file'), 'utf8')).toBe('mine\n');
    expect((await readdir(folder)).sort()).toEqual(['home', 'objects', 'work']);
  });

  test('gets its arguments and variables as they are, and none of the host', async () => {
    const { run } = await openBox(kind);
    const awkward = '$(id) `id` "a\'b"\n--c=d';
    const script = 'console.log(JSON.stringify([process.argv[1], process.env]))';
    const [argument, env] = JSON.parse(
      (await run(['node', '-e', script, awkward], { env: { GIVEN: awkward } })).text,
    );
    expect([argument, env.GIVEN]).toEqual([awkward, awkward]);
    const names = Object.keys(env).filter((name) => !['PWD', 'SHLVL', '_'].includes(name));
    expect(names.sort()).toEqual(['GIVEN', 'HOME', 'LANG', 'PATH', 'TMPDIR']);
  });

  test('ends as a shell would report it when the program is missing or is killed', async () => {
    const { run, sh } = await openBox(kind);
    expect(await run(['no-such-program'])).toMatchObject({
      ending: { kind: 'exited', code: 127 },
      stderr: expect.stringContaining('no-such-program'),
    });
    expect((await sh('kill -TERM 0')).ending).toEqual({ kind: 'exited', code: 143 });
  });

  test('reads its input to the end, or leaves it unread', async () => {
    const { run } = await openBox(kind);
    const stdin = 'é'.repeat(2_000_000);
    expect((await run(['wc', '-c'], { stdin })).text).toBe('4000000');
    expect((await run(['true'], { stdin })).ending).toEqual(SUCCESS);
    expect(await run(['cat'])).toMatchObject({ ending: SUCCESS, text: '' });
  });

  test('has its output passed on in whole lines, wherever the chunks break', async () => {
    const { node } = await openBox(kind);
    const lines = [];
    const script = `process.stdout.write('€'.repeat(200000) + '\\n\\na\\u2028b\\nlast')`;
    await node(script, { onLine: (line) => lines.push(line) });
    expect(lines).toEqual(['€'.repeat(200_000), '', 'a\u2028b', 'last']);
  });

  test('keeps binary output intact, and only the end of a long stderr', async () => {
    const { sh } = await openBox(kind);
    const { stdout, stderr } = await sh("printf '\\377\\000\\376'; seq 200000 >&2");
    expect([...stdout]).toEqual([255, 0, 254]);
    expect(stderr).toHaveLength(64 * 1024);
    expect(stderr.endsWith('\n200000\n')).toBe(true);
  });

  test('is stopped by the time limit, though it ignores SIGTERM and forks', async () => {
    const { sh } = await openBox(kind);
    const { tag, count } = processTag();
    const script = `trap '' TERM; sh -c 'sleep 600; : ${tag}' & sleep 600`;
    expect((await sh(script, { timeoutMs: 500 })).ending).toEqual(limitHit('time'));
    expect(await count()).toBe(0);
  });

  test('is stopped one byte past the output limit', async () => {
    const { run, sh } = await openBox(kind);
    expect((await sh('printf 12345', { maxOutputBytes: 5 })).ending).toEqual(SUCCESS);
    expect(await sh('printf 123456', { maxOutputBytes: 5 })).toMatchObject({
      ending: limitHit('output'),
      text: '12345',
    });
    expect((await run(['yes'])).ending).toEqual(limitHit('output'));
  });

  test('is aborted while it runs, while it starts, or before', async () => {
    const { sh, box } = await openBox(kind);
    const { tag, count } = processTag();
    const script = `echo started; sleep 600; : ${tag}`;
    const running = new AbortController();
    expect(await sh(script, { signal: running.signal, onLine: () => running.abort() })).toMatchObject({
      ending: { kind: 'aborted' },
      text: 'started',
    });
    for (const ms of [1, 10, 20, 30, 50]) {
      expect((await sh(script, { signal: AbortSignal.timeout(ms) })).ending).toEqual({ kind: 'aborted' });
    }
    expect(await count()).toBe(0);
    expect((await sh('touch ran', { signal: AbortSignal.abort() })).ending).toEqual({ kind: 'aborted' });
    expect(await readdir(box.workspace)).toEqual([]);
  });

  test('is stopped when the line handler throws, and the fault is passed on', async () => {
    const { sh } = await openBox(kind);
    const { tag, count } = processTag();
    const onLine = () => {
      throw new Error('bad line');
    };
    await expect(sh(`echo line; sleep 600; : ${tag}`, { onLine })).rejects.toThrow('bad line');
    expect(await count()).toBe(0);
  });

  test('ends although its background children hold the output open', async () => {
    const { sh } = await openBox(kind);
    const { tag, count } = processTag();
    expect(await sh(`sh -c 'sleep 600; : ${tag}' & echo done`)).toMatchObject({
      ending: SUCCESS,
      text: 'done',
    });
    expect(await count()).toBe(0);
  });

  test('is refused when its workspace does not exist', async () => {
    const { sh, box } = await openBox(kind);
    const workspace = join(box.workspace, 'missing');
    await expect(sh('true', { box: { ...box, workspace } })).rejects.toThrow(workspace);
  });

  test('reaches a unix socket in a private folder through the relay', async () => {
    const { node, folder } = await openBox(kind);
    const socketPath = join(folder, 'proxy.sock');
    await serve(socketPath, (request, response) => request.pipe(response));
    const script = `
      const echo = async (body) => (await (await fetch(process.env.URL, { method: 'POST', body })).text()) === body;
      console.log(process.env.URL, ...(await Promise.all(['a', 'b'.repeat(3e6), 'c'].map(echo))));`;
    const result = await node(script, { relay: { socketPath, env: (url) => ({ URL: url }) } });
    expect(result.text).toMatch(/^http:\/\/127\.0\.0\.1:\d+ true true true$/);
  });

  test('keeps its relay after the other side drops a connection', async () => {
    const { node, folder } = await openBox(kind);
    const socketPath = join(folder, 'proxy.sock');
    await serve(socketPath, (request, response) =>
      request.url === '/drop' ? response.destroy() : response.end('ok'),
    );
    const script = `
      const get = (path) => fetch(process.env.URL + path).then((reply) => reply.text(), () => 'dropped');
      console.log(await get('/drop'), await get('/'));`;
    expect((await node(script, { relay: { socketPath, env: (url) => ({ URL: url }) } })).text).toBe(
      'dropped ok',
    );
  });
});
