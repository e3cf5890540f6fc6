import { chmod, readdir, stat, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { git } from '../../lib/infra/git/git.ts';
import { Mirror } from '../../lib/infra/git/mirror.ts';
import { writeCommit } from '../../lib/infra/git/objects.ts';
import { editTree, file, MODE } from '../../lib/infra/git/trees.ts';
import { emptySandbox, onHost, processTag, SUCCESS, temporaryFolder, writeFiles } from './support.ts';

test('the user is unprivileged, inside and on the host', async () => {
  const { sh, sandbox } = await emptySandbox();
  const { text } = await sh("id; grep -E '^(CapEff|CapPrm|NoNewPrivs)' /proc/self/status; touch made");
  expect(text).toMatch(/^uid=65534\(agent\) gid=65534\(agent\)/);
  expect(text).toMatch(/CapPrm:\s0+\nCapEff:\s0+\nNoNewPrivs:\s1/);
  expect((await stat(onHost(sandbox, 'workspace/made'))).uid).toBe(process.getuid() || 65_534);
});

test('only the workspace, the home and the temporary folders are writable', async () => {
  const { sh, sandbox } = await emptySandbox();
  const [tool, path] = [await temporaryFolder(), await temporaryFolder()];
  const mirror = await Mirror.open({ path, searchPath: process.env.PATH }, { url: path });
  const commit = await writeCommit(mirror, {
    tree: await editTree(mirror, undefined, [file('a', '')]),
    message: 'A',
  });
  await sandbox.dispose();
  await sandbox.create({ mirror, branch: 'work', commit });
  for (const folder of [tool, mirror.objects]) await chmod(folder, 0o777);
  const folders = `/ /dev /dev/shm /home /home/agent /objects /run/lathe /tmp /workspace ${sandbox.toolPath(tool)}`;
  const { text } = await sh(`for d in ${folders}; do touch $d/probe && echo $d; done`, { tools: [tool] });
  expect(text.split('\n')).toEqual(['/dev/shm', '/home/agent', '/tmp', '/workspace']);
});

test('the standard streams can be opened by name', async () => {
  const { sh } = await emptySandbox();
  const result = await sh('cat /dev/stdin > /dev/stdout; echo warning > /dev/stderr', { stdin: 'prompt' });
  expect(result).toMatchObject({ ending: SUCCESS, text: 'prompt', stderr: 'warning\n' });
});

test('a sandbox can open a streamed input by name, even after its end', async () => {
  const { sh } = await emptySandbox();
  const result = await sh('cat /dev/stdin; cat /dev/stdin; echo done', { stdin: Readable.from(['typed\n']) });
  expect(result).toMatchObject({ ending: SUCCESS, text: 'typed\ndone' });
});

test('the network is loopback alone, and a command can use it', async () => {
  const { node } = await emptySandbox();
  const { text } = await node(`
    import { createServer } from 'node:http';
    import { networkInterfaces } from 'node:os';
    createServer((_, response) => response.setHeader('connection', 'close').end('ok')).listen(8080).unref();
    console.log(Object.keys(networkInterfaces()).join(), await (await fetch('http://localhost:8080')).text());`);
  expect(text).toBe('lo ok');
});

test('tools and toolchains can be run, by their path or their name', async () => {
  const parent = await writeFiles(await temporaryFolder(), {
    'sdk/bin/from-bin': '#!/bin/sh\necho bin',
    'flat/from-folder': '#!/bin/sh\necho folder',
    'tool/from-tool': '#!/bin/sh\necho tool',
    neighbour: '',
  });
  const { sh, sandbox } = await emptySandbox('bwrap', {
    LATHE_SANDBOX_PATHS: `${parent}/sdk:${parent}/flat`,
  });
  const tool = join(parent, 'tool');
  const script = `from-bin; from-folder; from-tool; ${sandbox.toolPath(tool)}/from-tool; ls ${parent}`;
  expect((await sh(script, { tools: [tool] })).text).toBe('bin\nfolder\ntool\ntool\nflat\nsdk');
});

test('hidden files and folders are masked in a folder that the sandbox can see', async () => {
  const shown = await writeFiles(await temporaryFolder(), {
    'app/.env': 'secret',
    'app/readme': 'public',
    'data/key': 'secret',
    'data/deeper/key': 'secret',
    'data/sdk/readme': 'public',
  });
  await chmod(shown, 0o755);
  const alias = join(await temporaryFolder(), 'alias');
  await symlink(join(shown, 'data'), alias);
  const variables = { LATHE_SANDBOX_PATHS: `${shown}:${shown}/data/sdk` };
  const hidden = [
    alias,
    ...['app/.env', 'app/later', 'data/deeper', 'never'].map((name) => join(shown, name)),
  ];
  const script = `grep -rhs . ${shown} /tools | sort -u`;

  const control = await emptySandbox('bwrap', variables);
  expect((await control.sh(script)).text).toBe('public\nsecret');
  const { sh } = await emptySandbox('bwrap', variables, hidden);
  await writeFiles(shown, { 'app/later': 'secret' });
  expect((await sh(script, { tools: [join(shown, 'app')] })).text).toBe('public');
  expect((await sh(`cat ${shown}/data/sdk/readme`)).text).toBe('public');
});

test('children that ignore signals, fork and leave the session are gone when the run ends', async () => {
  const { sh } = await emptySandbox();
  const { tag, count } = processTag();
  const stubborn = `trap '' TERM HUP INT
    for i in 1 2 3 4 5; do (setsid sh -c 'echo up >> log; sleep 600; : ${tag}' >/dev/null 2>&1 &); done
    until [ "$(grep -sc up log)" = 5 ]; do sleep 0.01; done; rm log`;
  expect((await sh(stubborn)).ending).toEqual(SUCCESS);
  expect(await count()).toBe(0);

  const stop = new AbortController();
  let seen: Promise<number> | undefined;
  const onLine = () => {
    seen = count().finally(() => stop.abort());
  };
  const { ending } = await sh(`${stubborn}; echo up; sleep 600`, { signal: stop.signal, onLine });
  expect(ending).toEqual({ kind: 'aborted' });
  expect(await seen).toBeGreaterThan(5);
  expect(await count()).toBe(0);
});

test('a command that kills its launcher ends as killed', async () => {
  const { sh } = await emptySandbox();
  const { tag, count } = processTag();
  expect((await sh(`kill -KILL $PPID; sleep 600; : ${tag}`)).ending).toEqual({ kind: 'exited', code: 137 });
  expect(await count()).toBe(0);
});

test('a tracked link is given to the user of the sandbox, and what it leads to is not', async () => {
  const { sh, sandbox } = await emptySandbox();
  const [outside, path] = [await writeFiles(await temporaryFolder(), { kept: '' }), await temporaryFolder()];
  const mirror = await Mirror.open({ path, searchPath: process.env.PATH }, { url: path });
  const link = async (path, input) => ({
    path,
    mode: MODE.link,
    id: await git(mirror, ['hash-object', '-w', '--stdin'], { input }),
  });
  const links = [await link('folder', outside), await link('file', join(outside, 'kept'))];
  const commit = await writeCommit(mirror, {
    tree: await editTree(mirror, undefined, links),
    message: 'Links',
  });
  await sandbox.dispose();
  await sandbox.create({ mirror, branch: 'work', commit });
  expect((await sh('stat -c "%U %F" folder file')).text).toBe('agent symbolic link\nagent symbolic link');
  for (const path of [outside, join(outside, 'kept')]) expect((await stat(path)).uid).toBe(process.getuid());
});

test('a command leaves none of its temporary files on the host', async () => {
  const { sh, sandbox } = await emptySandbox();
  for (const script of ['true', 'touch /tmp/left', 'touch /dev/shm/left']) await sh(script);
  expect((await readdir(sandbox.id)).sort()).toEqual(['home', 'workspace']);
});
