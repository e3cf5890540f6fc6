import { chmod, readdir, readFile, rename, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { git } from '../../lib/infra/git/git.ts';
import { Mirror } from '../../lib/infra/git/mirror.ts';
import { writeCommit } from '../../lib/infra/git/objects.ts';
import { editTree, file, listTree } from '../../lib/infra/git/trees.ts';
import { takeSnapshot } from '../../lib/task/workspace/snapshot.ts';
import { SANDBOX_NAMES } from '../../lib/util/settings/sandbox-names.ts';
import {
  commandsIn,
  emptySandbox,
  limitHit,
  openProvider,
  processTag,
  SUCCESS,
  serve,
  temporaryFolder,
  writeFiles,
} from './support.ts';

// What every provider must do. Nothing here looks at a sandbox's files but through its handle.

/** A sandbox that does not exist yet, and a seed for it: one commit on top of `main`. */
async function withSeed(kind, { isVisible = false } = {}) {
  const [provider, folder] = [await openProvider(kind), await temporaryFolder()];
  const mirror = await Mirror.open(
    { path: join(folder, 'mirror'), searchPath: process.env.PATH },
    { url: folder },
  );
  const first = await editTree(mirror, undefined, [file('a', 'one\n')]);
  const tree = await editTree(mirror, first, [file('src/b', 'two\n')]);
  const sha = await writeCommit(mirror, { tree: first, message: 'First' });
  const commit = await writeCommit(mirror, { tree, parent: sha, message: 'Second' });
  const sandbox = provider.open(join(folder, 'sandbox'), isVisible ? join(folder, 'visible') : undefined);
  onTestFinished(() => sandbox.dispose());
  const seed = { mirror, branch: 'work', commit, base: { branch: 'main', sha }, submodules: [] };
  return { provider, folder, mirror, tree, sandbox, seed, ...commandsIn(sandbox) };
}

describe.each(SANDBOX_NAMES)('a sandbox under %s', (kind) => {
  test('runs a command inside its wrapper, with its input and its exit code', async () => {
    const { sh } = await emptySandbox(kind);
    const { text, ending } = await sh('cat; exit 4', { wrapper: 'echo before; "$@"', stdin: 'in' });
    expect([text, ending]).toEqual(['before\nin', { kind: 'exited', code: 4 }]);
  });

  test('exists from its creation to its disposal, which leaves nothing, and can be made anew', async () => {
    const { sandbox, folder, sh } = await emptySandbox(kind);
    expect([sandbox.kind, await sandbox.exists()]).toEqual([kind, true]);
    await sh('mkdir -p locked/inner; touch ~/left; chmod 000 locked');
    await sandbox.dispose();
    await sandbox.dispose();
    expect([await sandbox.exists(), await readdir(folder)]).toEqual([false, []]);
    await expect(sandbox.writeFiles('workspace', { 'a/b': '' })).rejects.toThrow(sandbox.id);
    await expect(sh('true')).rejects.toThrow(sandbox.id);
    await sandbox.create();
    expect(await sh('find . ~ -mindepth 1')).toMatchObject({ ending: SUCCESS, text: '' });
  });

  test('is seeded with a clean checkout, its history and its base, which a command can commit to', async () => {
    const { sandbox, seed, sh } = await withSeed(kind);
    await sandbox.create(seed);
    const { text } = await sh(`cat src/b; git status --short --branch; echo more >> a; git commit -qam Third
      git log --format=%s origin/main..; git log --format=%s main`);
    expect(text.split('\n')).toEqual(['two', '## work', 'Third', 'Second', 'First']);
  });

  test('is seeded with untracked files and open conflicts', async () => {
    const { sandbox, seed, mirror, tree, sh } = await withSeed(kind);
    const withUntracked = await editTree(mirror, tree, [file('new', '')]);
    const stages = (await listTree(mirror, tree)).slice(0, 1).map((entry) => ({ ...entry, stage: 2 }));
    const merging = { sha: seed.base.sha, stages };
    const history = { head: seed.commit, index: tree, merging, skipped: [], outside: [], added: [] };
    await sandbox.create({ ...seed, withUntracked, history });
    expect((await sh('git status --short; cat .git/MERGE_HEAD')).text).toBe(`AU a\n?? new\n${merging.sha}`);
  });

  test('gives its work to the mirror, whatever a command did to its git', async () => {
    const { sandbox, seed, mirror, sh } = await withSeed(kind);
    await sandbox.create(seed);
    await sh(`echo edited > a; rm -r src .git; echo new > c; git init -q; echo '[broken' > ~/.gitconfig`);
    const { tree } = await takeSnapshot(sandbox, seed, []);
    expect(await git(mirror, ['grep', '.', tree])).toBe(`${tree}:a:edited\n${tree}:c:new`);
  });

  test('gives a merge of a base that the checkout had not reached', async () => {
    const { sandbox, seed, mirror, tree, sh } = await withSeed(kind);
    const newer = await editTree(mirror, tree, [file('c', 'three\n')]);
    const sha = await writeCommit(mirror, { tree: newer, parent: seed.base.sha, message: 'Newer' });
    const behind = { ...seed, base: { branch: 'main', sha } };
    await sandbox.create(behind);
    await sh('git merge --no-edit main');
    expect(await takeSnapshot(sandbox, behind, [])).toMatchObject({ tree: newer, reachedBase: sha });
  });

  test('shares its workspace with a new home, but not its home or temporary files', async () => {
    const { sandbox, seed, sh } = await withSeed(kind);
    await sandbox.create(seed);
    await sh('touch left ~/left "$TMPDIR/left"');
    await commandsIn(await sandbox.withNewHome(seed)).sh('touch ~/left');
    const fresh = commandsIn(await sandbox.withNewHome(seed));
    const { text } = await fresh.sh('find . ~ "$TMPDIR" -name left; git --git-dir ~/git log -1 --format=%s');
    expect(text).toBe('./left\nSecond');
  });

  test('takes files that a command can read, change and add to', async () => {
    const { sandbox, sh } = await emptySandbox(kind);
    await sandbox.writeFiles('workspace', { 'deep/er/a': 'text' });
    await sandbox.writeFiles('home', { b: Buffer.of(255, 0) });
    const { stdout } = await sh('set -e; printf + >> deep/er/a; touch deep/new; cat deep/er/a ~/b');
    expect(stdout.toString('latin1')).toBe('text+\xff\0');
    await expect(sandbox.writeFiles('home', { '../out': '' })).rejects.toThrow('leads out');
  });

  test('follows no link when it is written to, measured or disposed of', async () => {
    const { sandbox, sh } = await emptySandbox(kind);
    const outside = await writeFiles(await temporaryFolder(), { kept: 'kept' });
    await sh(`printf 123 > plain; mkdir real; printf 12345 > real/é; ln -s plain link
      ln -s ${outside} folder; ln -s ${outside} other; ln -s ${outside}/kept file`);
    const accented = Buffer.from('real/é').toString('latin1');
    const absent = ['real', 'missing', 'folder/kept', `${'../'.repeat(20)}${outside}/kept`, 'real/../plain'];
    const sizes = await sandbox.sizesOf(['plain', 'link', accented, ...absent]);
    expect(Object.fromEntries(sizes)).toEqual({ plain: 3, link: 'plain'.length, [accented]: 5 });

    await sandbox.writeFiles('workspace', { 'folder/kept': 'one', file: 'two' });
    expect((await sh('cat folder/kept file')).text).toBe('onetwo');
    await sandbox.dispose();
    expect(await readFile(join(outside, 'kept'), 'utf8')).toBe('kept');
    expect((await stat(join(outside, 'kept'))).uid).toBe(process.getuid());
  });

  test('is found by a later process, and goes with its folder when that is renamed', async () => {
    const { sandbox, seed, folder, mirror, sh } = await withSeed(kind);
    await sandbox.create(seed);
    await sh('echo unsaved > a; echo conversation > ~/session');
    await rename(sandbox.id, join(folder, 'taken'));
    expect(await sandbox.exists()).toBe(false);
    await sandbox.dispose();

    const taken = (await openProvider(kind)).open(join(folder, 'taken'));
    onTestFinished(() => taken.dispose());
    expect((await commandsIn(taken).sh('cat ~/session')).text).toBe('conversation');
    const { tree } = await takeSnapshot(taken, seed, []);
    expect(await git(mirror, ['show', `${tree}:a`])).toBe('unsaved');
  });

  test('can be matched by another with the same paths and none of its files', async () => {
    const { provider, sandbox, folder, sh } = await emptySandbox(kind);
    await sh('touch mine ~/mine');
    async function look(other) {
      await other.create();
      return (await commandsIn(other).sh('pwd; echo ~; find . ~ -name mine; touch theirs')).text;
    }
    const other = provider.open(join(folder, 'other'));
    onTestFinished(() => other.dispose());
    expect(await (sandbox.withStandIn?.(look) ?? look(other))).toBe(
      `${sandbox.paths.workspace}\n${sandbox.paths.home}`,
    );
    expect((await sh('ls; ls ~')).text).toBe('mine\nmine');
  });

  test("leaves a checkout for people, without the agent's git settings, only if it says that it can", async () => {
    const { sandbox, seed, folder, sh } = await withSeed(kind, { isVisible: true });
    await sandbox.create(seed);
    await sh('echo edited > a; git config core.pager planted');
    await (sandbox.leaveCheckout?.(seed) ?? sandbox.dispose());
    const read = (path) => readFile(join(folder, 'visible', path), 'utf8').catch(() => '');
    expect(await read('a')).toBe(sandbox.leaveCheckout ? 'edited\n' : '');
    expect(await read('.git/config')).not.toContain('planted');
    expect(await readdir(folder)).not.toContain('sandbox');
  });

  test("finds the host's file, server, socket and process only if it is not isolated", async () => {
    const { sandbox, node } = await emptySandbox(kind);
    const found = !sandbox.isIsolated;
    // Open to every user, so that only the sandbox can be what hides it.
    const outside = await writeFiles(await temporaryFolder(), { secret: 'secret' });
    await chmod(outside, 0o755);
    const server = await serve({ host: '127.0.0.1', port: 0 }, (_, response) => response.end());
    await serve({ path: join(outside, 'socket'), writableAll: true }, (_, response) => response.end());

    const { text } = await node(`
    import { existsSync } from 'node:fs';
    import { connect } from 'node:net';
    const answers = (to) => new Promise((done) => connect(to, () => done(true)).on('error', () => done(false)).end());
    console.log(JSON.stringify({
      file: existsSync('${outside}/secret'),
      server: await answers({ host: '127.0.0.1', port: ${server.address().port} }),
      socket: await answers({ path: '${outside}/socket' }),
      process: existsSync('/proc/${process.pid}/cmdline'),
    }));`);
    expect(JSON.parse(text)).toEqual({ file: found, server: found, socket: found, process: found });
    expect(found).toBe(kind === 'none');
  });
});

describe.each(SANDBOX_NAMES)('a command under %s', (kind) => {
  test('runs in the workspace, and gives its output and exit code', async () => {
    const { sh, sandbox } = await emptySandbox(kind);
    const result = await sh('pwd; echo kept > file; echo mine > ~/file; echo warning >&2; exit 3');
    expect(result).toMatchObject({
      ending: { kind: 'exited', code: 3 },
      text: sandbox.paths.workspace,
      stderr: 'warning\n',
    });
    expect((await sh('cat file ~/file')).text).toBe('kept\nmine');
  });

  test('runs the tools that it is given, and has its own folders first on its PATH', async () => {
    const { sh, sandbox } = await emptySandbox(kind);
    const parent = await writeFiles(await temporaryFolder(), {
      'tool/git': '#!/bin/sh\necho tool',
      lone: 'file',
    });
    const [tool, lone] = [join(parent, 'tool'), join(parent, 'lone')];
    const options = { tools: [tool, lone], pathFirst: [sandbox.toolPath(tool)] };
    expect((await sh(`git; cat ${sandbox.toolPath(lone)}`, options)).text).toBe('tool\nfile');
  });

  test('hands over a folder as a tool, without its special rights, but never what a link leads to', async () => {
    const { sh, sandbox } = await emptySandbox(kind);
    const parent = await temporaryFolder();
    const tool = join(parent, 'tool');
    await sh(`cd; mkdir made; echo 'echo tool' > made/run; chmod 6772 made/run; mkfifo made/pipe
      ln -s ${parent} made/out; ln -s ${parent} link; chmod 700 made`);
    expect([await sandbox.takeTool('link', tool), await sandbox.takeTool('absent', tool)]).toEqual([
      false,
      false,
    ]);
    expect(await sandbox.takeTool('made', tool)).toBe(true);
    const [run, outside] = [await stat(join(tool, 'run')), await stat(parent)];
    expect([run.mode & 0o7777, run.uid, outside.mode & 0o777]).toEqual([0o755, process.getuid(), 0o700]);
    expect((await sh(`cd ${sandbox.toolPath(tool)}; ls; sh run`, { tools: [tool] })).text).toBe(
      'out\nrun\ntool',
    );
  });

  test('gets its arguments and variables as they are, and none of the host', async () => {
    const { run } = await emptySandbox(kind);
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
    const { run, sh } = await emptySandbox(kind);
    expect(await run(['no-such-program'])).toMatchObject({
      ending: { kind: 'exited', code: 127 },
      stderr: expect.stringContaining('no-such-program'),
    });
    expect((await sh('kill -TERM 0')).ending).toEqual({ kind: 'exited', code: 143 });
  });

  test('reads its input to the end, or leaves it unread', async () => {
    const { run } = await emptySandbox(kind);
    const stdin = 'é'.repeat(2_000_000);
    expect((await run(['wc', '-c'], { stdin })).text).toBe('4000000');
    expect((await run(['true'], { stdin })).ending).toEqual(SUCCESS);
    expect(await run(['cat'])).toMatchObject({ ending: SUCCESS, text: '' });
  });

  test('has its output passed on in whole lines, wherever the chunks break', async () => {
    const { node } = await emptySandbox(kind);
    const lines = [];
    const script = `process.stdout.write('€'.repeat(200000) + '\\n\\na\\u2028b\\nlast')`;
    await node(script, { onLine: (line) => lines.push(line) });
    expect(lines).toEqual(['€'.repeat(200_000), '', 'a\u2028b', 'last']);
  });

  test('keeps binary output intact, and only the end of a long stderr', async () => {
    const { sh } = await emptySandbox(kind);
    const { stdout, stderr } = await sh("printf '\\377\\000\\376'; seq 200000 >&2");
    expect([...stdout]).toEqual([255, 0, 254]);
    expect(stderr).toHaveLength(64 * 1024);
    expect(stderr.endsWith('\n200000\n')).toBe(true);
  });

  test('is stopped by the time limit, though it ignores SIGTERM and forks', async () => {
    const { sh } = await emptySandbox(kind);
    const { tag, count } = processTag();
    const script = `trap '' TERM; sh -c 'sleep 600; : ${tag}' & sleep 600`;
    expect((await sh(script, { timeoutMs: 500 })).ending).toEqual(limitHit('time'));
    expect(await count()).toBe(0);
  });

  test('is stopped one byte past the output limit', async () => {
    const { run, sh } = await emptySandbox(kind);
    expect((await sh('printf 12345', { maxOutputBytes: 5 })).ending).toEqual(SUCCESS);
    expect(await sh('printf 123456', { maxOutputBytes: 5 })).toMatchObject({
      ending: limitHit('output'),
      text: '12345',
    });
    expect((await run(['yes'])).ending).toEqual(limitHit('output'));
  });

  test('is aborted while it runs, while it starts, or before', async () => {
    const { sh } = await emptySandbox(kind);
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
    expect((await sh('ls -A')).text).toBe('');
  });

  test('is stopped when the line handler throws, and the fault is passed on', async () => {
    const { sh } = await emptySandbox(kind);
    const { tag, count } = processTag();
    const onLine = () => {
      throw new Error('bad line');
    };
    await expect(sh(`echo line; sleep 600; : ${tag}`, { onLine })).rejects.toThrow('bad line');
    expect(await count()).toBe(0);
  });

  test('ends although its background children hold the output open', async () => {
    const { sh } = await emptySandbox(kind);
    const { tag, count } = processTag();
    expect(await sh(`sh -c 'sleep 600; : ${tag}' & echo done`)).toMatchObject({
      ending: SUCCESS,
      text: 'done',
    });
    expect(await count()).toBe(0);
  });

  test('reaches a unix socket in a private folder through the relay', async () => {
    const { node, folder } = await emptySandbox(kind);
    const socketPath = join(folder, 'proxy.sock');
    await serve(socketPath, (request, response) => request.pipe(response));
    const script = `
      const echo = async (body) => (await (await fetch(process.env.URL, { method: 'POST', body })).text()) === body;
      console.log(process.env.URL, ...(await Promise.all(['a', 'b'.repeat(3e6), 'c'].map(echo))));`;
    const result = await node(script, { relay: { socketPath, env: (url) => ({ URL: url }) } });
    expect(result.text).toMatch(/^http:\/\/127\.0\.0\.1:\d+ true true true$/);
  });

  test('keeps its relay after the other side drops a connection', async () => {
    const { node, folder } = await emptySandbox(kind);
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

describe.each(SANDBOX_NAMES)('a streaming command under %s', (kind) => {
  test('asks on stderr, reads the answer, and sees the end of its input', async () => {
    const { sh } = await emptySandbox(kind);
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
    const { run } = await emptySandbox(kind);
    const stdin = new PassThrough();
    stdin.write(Buffer.alloc(1_000_000));
    expect((await run(['true'], { stdin })).ending).toEqual(SUCCESS);
  });

  test('has stderr counted against the output limit, once that is passed on', async () => {
    const { sh } = await emptySandbox(kind);
    const chunks = [];
    const options = { maxOutputBytes: 5, onErrorBytes: (chunk) => chunks.push(chunk) };
    expect((await sh('yes >&2', options)).ending).toEqual(limitHit('output'));
    expect(chunks.join('')).toBe('y\ny\ny');
  });

  test('waits for a slow reader, which loses nothing when the command ends', async () => {
    const { sh, sandbox } = await emptySandbox(kind);
    let gotAhead = null;
    async function firstPause() {
      await sleep(300);
      gotAhead = (await sandbox.sizesOf(['done'])).size > 0;
    }
    const slow = await sh('head -c 1000000 /dev/zero; touch done', {
      whenReady: async () => gotAhead ?? firstPause(),
    });
    expect([gotAhead, slow.stdout.length]).toEqual([false, 1_000_000]);

    const stuck = await sh('echo one; sleep 0.1; echo two', { whenReady: () => new Promise(() => {}) });
    expect(stuck).toMatchObject({ ending: SUCCESS, text: 'one\ntwo' });
  });
});
