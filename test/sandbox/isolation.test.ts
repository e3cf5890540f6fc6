import { chmod, mkdir, readdir, readFile, stat, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openBox, processTag, SUCCESS, serve, temporaryFolder, writeFiles } from './support.ts';

test.each([
  { kind: 'bwrap', found: false },
  { kind: 'none', found: true },
])(
  "under $kind, a probe for the host's file, server, socket and process finds them: $found",
  async ({ kind, found }) => {
    const { node } = await openBox(kind);
    // Open to every user, so that only the box can be what hides it.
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
  },
);

test('the user is unprivileged, inside and on the host', async () => {
  const { sh, box } = await openBox();
  const { text } = await sh("id; grep -E '^(CapEff|CapPrm|NoNewPrivs)' /proc/self/status; touch made");
  expect(text).toMatch(/^uid=65534\(agent\) gid=65534\(agent\)/);
  expect(text).toMatch(/CapPrm:\s0+\nCapEff:\s0+\nNoNewPrivs:\s1/);
  expect((await stat(join(box.workspace, 'made'))).uid).toBe(process.getuid() || 65_534);
});

test('only the workspace, the home and the temporary folders are writable', async () => {
  const { sh, box, sandbox } = await openBox();
  const tool = await temporaryFolder();
  for (const folder of [tool, box.objects]) await chmod(folder, 0o777);
  const folders = `/ /dev /dev/shm /home /home/agent /objects /run/lathe /tmp /workspace ${sandbox.locateTool(tool)}`;
  const { text } = await sh(`for d in ${folders}; do touch $d/probe && echo $d; done`, { tools: [tool] });
  expect(text.split('\n')).toEqual(['/dev/shm', '/home/agent', '/tmp', '/workspace']);
});

test('the standard streams can be opened by name', async () => {
  const { sh } = await openBox();
  const result = await sh('cat /dev/stdin > /dev/stdout; echo warning > /dev/stderr', { stdin: 'prompt' });
  expect(result).toMatchObject({ ending: SUCCESS, text: 'prompt', stderr: 'warning\n' });
});

test('the network is loopback alone, and a command can use it', async () => {
  const { node } = await openBox();
  const { text } = await node(`
    import { createServer } from 'node:http';
    import { networkInterfaces } from 'node:os';
    createServer((_, response) => response.setHeader('connection', 'close').end('ok')).listen(8080).unref();
    console.log(Object.keys(networkInterfaces()).join(), await (await fetch('http://localhost:8080')).text());`);
  expect(text).toBe('lo ok');
});

test('a later command shares the workspace, but not the home or /tmp', async () => {
  const { sh, box, folder, sandbox } = await openBox();
  await sh(
    'git init -q && touch ~/left /tmp/left && git -c user.name=a -c user.email=a@b commit -qm first --allow-empty',
  );
  const home = join(folder, 'second-home');
  await mkdir(home);
  await sandbox.handOver(home);
  expect((await sh('git log --format=%s; find ~ /tmp -name left', { box: { ...box, home } })).text).toBe(
    'first',
  );
});

test('tools and toolchains can be run, by their path or their name', async () => {
  const parent = await writeFiles(await temporaryFolder(), {
    'sdk/bin/from-bin': '#!/bin/sh\necho bin',
    'flat/from-folder': '#!/bin/sh\necho folder',
    'tool/from-tool': '#!/bin/sh\necho tool',
    neighbour: '',
  });
  const { sh, sandbox } = await openBox('bwrap', { LATHE_SANDBOX_PATHS: `${parent}/sdk:${parent}/flat` });
  const tool = join(parent, 'tool');
  const script = `from-bin; from-folder; from-tool; ${sandbox.locateTool(tool)}/from-tool; ls ${parent}`;
  expect((await sh(script, { tools: [tool] })).text).toBe('bin\nfolder\ntool\ntool\nflat\nsdk');
});

test('hidden files and folders are masked in a folder that the box can see', async () => {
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

  const control = await openBox('bwrap', variables);
  expect((await control.sh(script)).text).toBe('public\nsecret');
  const { sh } = await openBox('bwrap', variables, hidden);
  await writeFiles(shown, { 'app/later': 'secret' });
  expect((await sh(script, { tools: [join(shown, 'app')] })).text).toBe('public');
  expect((await sh(`cat ${shown}/data/sdk/readme`)).text).toBe('public');
});

test('children that ignore signals, fork and leave the session are gone when the run ends', async () => {
  const { sh } = await openBox();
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
  const { sh } = await openBox();
  const { tag, count } = processTag();
  expect((await sh(`kill -KILL $PPID; sleep 600; : ${tag}`)).ending).toEqual({ kind: 'exited', code: 137 });
  expect(await count()).toBe(0);
});

test('handing over and removing never follow a symlink', async () => {
  const { sh, sandbox, box, folder } = await openBox();
  const outside = await writeFiles(await temporaryFolder(), { kept: 'kept' });
  await symlink(outside, join(box.workspace, 'folder-link'));
  await symlink(join(outside, 'kept'), join(box.workspace, 'file-link'));
  await writeFile(join(box.workspace, 'private'), 'mine', { mode: 0o600 });
  await sandbox.handOver(box.workspace, join(box.workspace, 'folder-link'));
  expect((await sh('cat private')).text).toBe('mine');

  await sandbox.remove(box.workspace);
  await sandbox.remove(box.workspace);
  expect(await readdir(folder)).not.toContain('work');
  expect(await readFile(join(outside, 'kept'), 'utf8')).toBe('kept');
  for (const path of [outside, join(outside, 'kept')]) expect((await stat(path)).uid).toBe(process.getuid());
});
