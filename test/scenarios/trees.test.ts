import { expect, test } from 'vitest';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();

async function changed(pr, from) {
  return (await pr.repository.git('diff', '--name-only', from, await pr.pull.headSha())).trim().split('\n');
}

const ODD_FILES = {
  '.gitattributes': '*.bat text eol=crlf\n*.id ident\nsecret.txt export-ignore\n',
  '.gitignore': 'build/\n*.log\n',
  'build/tracked.js': 'tracked although ignored\n',
  'crlf.txt': 'one\r\ntwo\r\n',
  'run.bat': 'echo\n',
  'version.id': '$Id$\n',
  'secret.txt': 'kept\n',
  'image.bin': Buffer.from([0, 1, 2, 255]),
  'script.sh': 'echo\n',
  'tool.sh': { content: 'echo\n', mode: '100755' },
  link: { content: 'crlf.txt', mode: '120000' },
  'becomes-folder': 'file\n',
  'becomes-file/inner': 'inner\n',
  'old/name.txt': 'moved\n'.repeat(20),
  'doomed.txt': 'doomed\n',
  'case.txt': 'case\n',
  vendor: { gitlink: '1'.repeat(40) },
};

const EVERY_KIND_OF_EDIT = String.raw`
printf 'three\r\n' >> crlf.txt; printf 'no newline' > plain.txt; : > empty
printf '\0\377\376' >> image.bin; printf 'caf\351\n' > latin1.txt
chmod +x script.sh; chmod -x tool.sh
ln -sfn plain.txt link; ln -s nowhere dangling
rm becomes-folder; mkdir becomes-folder; echo x > becomes-folder/x
rm -r becomes-file; echo x > becomes-file
mkdir new; mv old/name.txt new/; rm doomed.txt; mv case.txt CASE.txt
for name in 'with space' 'ünï 語' '-dash' 'quote"s' 'back\slash' ':(glob)*' '$(id)' '...' "$(printf 'new\nline')" "$(printf 'caf\351')"; do echo odd > "./$name"; done
echo more >> build/tracked.js; echo junk > build/junk.js; echo junk > junk.log
echo wanted > wanted.log; git add -f wanted.log`;

test('the published tree is exactly the head plus the change, whatever kind of file it touched', async () => {
  const pr = await stage.pullRequest({ repository: { files: ODD_FILES } });
  const person = await pr.checkout();
  const expected = await person(`${EVERY_KIND_OF_EDIT}\ngit add -A; git write-tree`);
  const request = await pr.run(EVERY_KIND_OF_EDIT);
  expect(request.title).toBe('Pushed, not verified');
  expect((await pr.repository.git('rev-parse', 'feature^{tree}')).trim()).toBe(expected);
});

test("the agent's own commits, branches and index tricks come to one commit of its files", async () => {
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  await pr.run(`git checkout -qb other; echo 1 > one; git add one; git commit -qm 'Fixes #1'
    git update-index --skip-worktree a.txt; echo hidden > a.txt
    mkdir nested locked; echo 2 > nested/two; git -C nested init -q; echo 3 > locked/three; chmod 000 locked/three locked
    rm -rf .git`);
  expect(await changed(pr, head)).toEqual(['a.txt', 'locked/three', 'nested/two', 'one']);
  expect((await pr.repository.git('log', '--format=%an: %s', `${head}..feature`)).trim()).toBe(
    'lathe[bot]: Run this',
  );
});

test('filtered paths do not reach the agent, stay byte-identical, and edits to them are reported', async () => {
  const base = {
    '.latheignore': '\uFEFFprivate/\r\n*.env\r\nCLAUDE.md\r\n!.mcp.json\r\n',
    'CLAUDE.md': 'Base guidance.\n',
    'a.ts': '1\n',
  };
  const filtered = {
    'CLAUDE.md': 'Edited in the pull request.\r\n',
    'private/notes.txt': 'private\n',
    'prod.env': 'A=1\n',
    '.mcp.json': '{}\n',
    'deep/AGENTS.md': 'deep\n',
    'deep/.claude/settings.json': '{}\n',
    'only/.codex/config.toml': '\n',
    '.lathe': { content: '/tmp', mode: '120000' },
  };
  const files = { ...filtered, '.latheignore': 'a.ts\n', 'src/hooks/use.ts': '1\n', 'docs/agents.md': '1\n' };
  const pr = await stage.pullRequest({ repository: { files: base }, files });
  const head = await pr.pull.headSha();
  const request =
    await pr.run(`find . -path ./.git -prune -o -type f -print | LC_ALL=C sort > "$HOME/seen"; mv "$HOME/seen" seen
    cp .lathe/brief.md brief; echo 2 | tee a.ts src/hooks/use.ts docs/agents.md CLAUDE.md prod.env only >/dev/null
    mkdir private; echo 2 > private/new.txt; rm AGENTS.md`);

  expect((await pr.text('seen')).trim().split('\n')).toEqual(
    [
      '.lathe/brief.md',
      '.lathe/invocation.json',
      '.lathe/task.json',
      '.latheignore',
      'AGENTS.md',
      'CLAUDE.md',
      'a.ts',
      'docs/agents.md',
      'src/hooks/use.ts',
    ].map((path) => `./${path}`),
  );
  expect(await pr.text('brief')).toContain('Base guidance.');
  expect(await pr.text('brief')).not.toContain('Edited in the pull request');
  expect(await changed(pr, head)).toEqual(['a.ts', 'brief', 'docs/agents.md', 'seen', 'src/hooks/use.ts']);
  for (const path of ['CLAUDE.md', 'prod.env', 'private/new.txt', 'only'])
    expect(request.body).toContain(`\`${path}\`: a filtered path`);
  expect((await request.archive()).files.filter((path) => /private|\.env$|CLAUDE/.test(path))).toEqual([]);
});

test('a dangling CLAUDE.md link is no obstacle, and a UTF-16 .latheignore stops the run with its cause', async () => {
  const pr = await stage.pullRequest({
    repository: { files: { 'CLAUDE.md': { content: 'gone.md', mode: '120000' } } },
  });
  expect((await pr.run('echo x > x')).title).toBe('Pushed, not verified');
  await pr.repository.push({
    by: 'writer',
    branch: 'main',
    files: { '.latheignore': Buffer.from('\uFEFFprivate/\n', 'utf16le') },
  });
  expect((await pr.run('echo y > y')).body).toContain('.latheignore on the base branch is not UTF-8');
  expect(stage.model.requests).toHaveLength(1);
});

test.each(['#8982-bugfix', 'feat(x)-y', 'a,b', 'T-1@x', 'a+b', 'a$(id)', 'fix/ünï`'])(
  'pushes to a branch named %s, and moves no other but the archive',
  async (head) => {
    const pr = await stage.pullRequest({ head });
    const main = await pr.repository.head('main');
    await pr.run('git branch --show-current > branch');
    expect(await pr.text('branch')).toBe('lathe-task/pr-1\n');
    const branches = await pr.repository.git(
      'for-each-ref',
      '--format=%(refname:lstrip=2)',
      'refs/heads',
      'refs/tags',
    );
    expect(branches.trim().split('\n').sort()).toEqual([head, 'lathe', 'main'].sort());
    expect(await pr.repository.head('main')).toBe(main);
  },
);

test("goes by the pull request's base, where there is no main", async () => {
  const repository = await stage.repository({ defaultBranch: 'develop', files: { '.latheignore': 'a\n' } });
  await repository.push({
    by: 'writer',
    branch: 'release/1.x',
    from: 'develop',
    files: { '.latheignore': 'b\n' },
  });
  const pr = await stage.pullRequest({ repository, base: 'release/1.x' });
  const head = await pr.pull.headSha();
  await pr.run('echo x | tee a b');
  expect(await changed(pr, head)).toEqual(['a']);
});

test('a bumped submodule is kept as it is, and its remote is never asked', async () => {
  const locked = await stage.repository();
  const gitmodules = `[submodule "lib"]\n\tpath = lib\n\turl = ${locked.cloneUrl}\n`;
  const repository = { files: { '.gitmodules': gitmodules, lib: { gitlink: '1'.repeat(40) } } };
  const pr = await stage.pullRequest({ repository, files: { lib: { gitlink: '2'.repeat(40) } } });
  const head = await pr.pull.headSha();
  await pr.run('echo x > x');
  expect(await changed(pr, head)).toEqual(['x']);
  expect(stage.github.requests.filter(({ path }) => path.includes(`/${locked.name}.git`))).toEqual([]);
});

test('Git LFS files are pointers, the agent is told so, and raw bytes are never committed', async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 5\n`;
  const files = {
    '.gitattributes': '*.pdf filter=lfs diff=lfs merge=lfs -text\n',
    'doc.pdf': pointer,
    'old.pdf': pointer,
  };
  const pr = await stage.pullRequest({ repository: { files } });
  const request = await pr.run(`grep -q 'LFS files are pointers' .lathe/brief.md; grep -q '^oid' doc.pdf
    echo %PDF | tee doc.pdf new.pdf; mv old.pdf renamed.pdf`);
  expect([await pr.text('doc.pdf'), await pr.text('new.pdf'), await pr.text('renamed.pdf')]).toEqual([
    pointer,
    undefined,
    pointer,
  ]);
  expect(request.body).toContain('`doc.pdf`: belongs in Git LFS');
  expect(stage.github.requests.filter(({ path }) => path.includes('/lfs'))).toEqual([]);
});
