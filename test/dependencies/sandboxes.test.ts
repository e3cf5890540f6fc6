import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git } from '../../lib/infra/git/git.ts';
import { openShop } from './support.ts';

const PLAIN = { 'package.json': '{}', 'a.txt': 'a' };

test('a project with nothing to install starts no sandbox', async () => {
  const resources = await openShop();
  const project = resources.project(await resources.commit(PLAIN));
  const sandbox = resources.sandboxes.open(join(resources.dir, 'sandbox'));
  expect(await resources.dependencyManager.missingTools(project, [])).toEqual([]);
  expect((await resources.dependencyManager.provide(project, project.headSha, sandbox)).report).toEqual({
    status: 'none',
  });
  expect(resources.started).toEqual([]);
});

test("names the missing programs, the setup's included", async () => {
  const resources = await openShop();
  const project = resources.project(await resources.commit(PLAIN), { setup: ['no-such-installer get'] });
  const missing = await resources.dependencyManager.missingTools(project, [
    'node',
    'no such; program',
    'git',
  ]);
  expect(missing).toEqual([{ what: 'no-such-installer' }, { what: 'no such; program' }]);
});

test('runs commands up to the first failure, keeps the end of the output, and stops when told to', async () => {
  const resources = await openShop();
  const project = resources.project(await resources.commit(PLAIN));
  const run = (commands, more = {}) =>
    resources.dependencyManager.run({ ...project, ...more }, project.headSha, commands);
  const { results } = await run(['cat a.txt > b', 'seq 100000; cat b >&2; exit 3', 'true']);
  expect(results.map(({ failure }) => failure)).toEqual([undefined, 'exited with code 3']);
  expect(results[1].output).toMatch(/^9\d{4}\n[\d\n]+100000\na$/);
  expect((await run(['sleep 100'], { timeoutMs: 1 })).results[0].failure).toBe('reached the time limit');

  const stopper = new AbortController();
  const onBlocked = () => stopper.abort(new Error('Canceled'));
  const endless = run([`git ls-remote ${resources.server.url}/any; sleep 100`], {
    signal: stopper.signal,
    onBlocked,
  });
  await expect(endless).rejects.toThrow('Canceled');
  expect(await readdir(join(resources.folder, 'benches'))).toEqual([]);
});

test('carries what setup left, but no tracked file, git directory or agent runtime path', async () => {
  const resources = await openShop();
  const script = `echo edited > a.txt; mkdir -p 'deps [1]/.git' 'deps [1]/.claude' .lathe ~/.codex ~/.local/bin
    touch 'deps [1]/kept' 'deps [1]/.git/x' 'deps [1]/.claude/x' 'deps [1]/AGENTS.md' .lathe/x .mcp.json
    touch ~/.codex/x ~/.claude.json ~/CLAUDE.md; echo 'echo tool' > ~/.local/bin/tool; chmod +x ~/.local/bin/tool`;
  const project = resources.project(await resources.commit(PLAIN), { setup: [script] });
  const look = "tool; cat a.txt; echo; ls -A . 'deps [1]' ~ | xargs; git add -A";
  expect(await resources.asAgent(project, look)).toMatchObject({
    output: 'tool\na\n.: .git a.txt deps [1] package.json /home/agent: .local deps [1]: kept',
    files: ['a.txt', 'package.json'],
  });
});

test("the default branch's result never replaces a head's files, or passes through its links", async () => {
  const resources = await openShop();
  const trunk = await resources.commit(PLAIN);
  const headSha = await resources.commit(
    { one: 'head', two: 'head', three: { link: 'src' }, 'src/a': '' },
    trunk,
  );
  const setup = ['mkdir t"wo" t"hree"; echo trunk | tee o\\ne t"wo"/x t"hree"/x f"our"'];
  const { output } = await resources.asAgent(
    resources.project(trunk, { setup, headSha }),
    'cat one two four; ls src',
  );
  expect(output).toBe('headheadtrunk\na');
});

test('artifacts stay out of the snapshot, unless they are forced in or the pattern names real source', async () => {
  const resources = await openShop();
  const project = resources.project(await resources.commit({ ...PLAIN, 'coverage/old.js': '' }));
  const script = `mkdir node_modules; touch node_modules/left node_modules/forced coverage/new.js a.log
    git add -A; git add -f node_modules/forced`;
  expect((await resources.asAgent(project, script, {}, ['*.log', '*.js'])).files).toEqual([
    ...['a.txt', 'coverage/new.js', 'coverage/old.js', 'node_modules/forced', 'package.json'],
  ]);
});

test('the task files replace tracked links, and of .lathe only the harness comes back', async () => {
  const resources = await openShop();
  const outside = join(resources.dir, 'outside');
  await mkdir(outside);
  const links = { '.lathe/images': { link: outside }, '.lathe/brief.md': { link: join(outside, 'brief') } };
  const project = resources.project(await resources.commit({ ...links, '.lathe/harness/old.md': '' }));
  const script = 'cat .lathe/brief.md .lathe/images/a; touch .lathe/harness/new.md .lathe/result.json';
  const { output, files } = await resources.asAgent(project, script, {
    'brief.md': 'brief ',
    'images/a': 'image',
  });
  expect(output).toBe('brief image');
  expect(await readdir(outside)).toEqual([]);
  expect(files).toEqual(['.lathe/brief.md', '.lathe/harness/new.md', '.lathe/harness/old.md']);
});

test('a snapshot stores only what changed', async () => {
  const resources = await openShop();
  const files = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`file-${n}`, `text ${n}\n`]));
  // Git stores again any file of the present second, and a real agent takes longer than that.
  const script = 'echo "text X" > file-1; touch -d "1 minute ago" file-*';
  const { sandbox } = await resources.asAgent(resources.project(await resources.commit(files)), script);
  const stored = await readdir(join(sandbox.id, 'snapshot', 'git', 'objects'), { recursive: true });
  // The file, its folder and the commit, beside the empty tree of the ignored files.
  expect(stored.filter((path) => /^(?!4b\/825dc6)..\/[0-9a-f]{38}$/.test(path))).toHaveLength(3);
});

test("a snapshot sees an edit that keeps a file's size and time", async () => {
  const resources = await openShop();
  const script = 'cp -p a ~/old; echo two > a; touch -r ~/old a';
  const { tree } = await resources.asAgent(resources.project(await resources.commit({ a: 'one\n' })), script);
  expect(await git(resources.mirror, ['show', `${tree}:a`])).toMatch(/^two/);
});

test('a command is not told to drop its colours, and its output is kept without them', async () => {
  const resources = await openShop();
  const project = resources.project(await resources.commit(PLAIN));
  expect(await resources.run(project, String.raw`printf '\033[31mred\033[0m%s' "$NO_COLOR"`)).toEqual([
    'none',
    'red',
  ]);
});

test("the operator's npm mirror has the name that pnpm 11 reads too", async () => {
  const resources = await openShop();
  const project = resources.project(await resources.commit(PLAIN));
  expect(await resources.run(project, 'echo $pnpm_config_registry')).toEqual(['none', resources.server.url]);
});
