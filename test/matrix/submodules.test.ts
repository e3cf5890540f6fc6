import { randomBytes } from 'node:crypto';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { lfsRepository, submodules, verifying } from '../content/support.ts';
import { shell } from '../scenarios/support/conversation.ts';
import { execIn } from '../scenarios/support/fleet.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage({ LATHE_MAX_SUBMODULES_MB: '1' });

const library = (options = {}) => stage.repository({ files: { 'lib.txt': 'one\n' }, ...options });
const requestsFor = ({ name }) =>
  stage.github.requests.filter(({ path }) => new RegExp(`/${name}\\b`).test(path));
const changedBy = (pr) => pr.repository.git('diff', '--name-only', 'feature^', 'feature');

test('each submodule that cannot be had is empty, and is named with its cause to the agent and in the result', async () => {
  const [open, secret, foreign] = [
    await library({ private: false }),
    await library(),
    await library({ owner: 'others' }),
  ];
  const large = await library({ private: false, files: { large: randomBytes(2_000_000) } });
  const { hostname } = new URL(open.cloneUrl);
  const onTrunk = {
    scp: { of: open, url: `git@${hostname}:${open.fullName}.git` },
    ssh: { of: open, url: `ssh://git@${hostname}/${open.fullName}` },
    foreign,
    large,
    gone: { of: open, commit: '2'.repeat(40) },
    off: { of: open, more: '\tupdate = none\n' },
  };
  const added = await submodules({
    ...onTrunk,
    secret,
    elsewhere: { url: 'https://git.invalid/acme/lib.git' },
    escaping: { of: open, name: '../../hooks' },
  });
  const pr = await stage.pullRequest({
    repository: { files: await submodules(onTrunk) },
    files: {
      ...added,
      '.gitmodules': `\uFEFF${added['.gitmodules'].replaceAll('\n', '\r\n')}`,
      stray: added.gone,
    },
  });

  const request = await pr.run('ls */lib.txt > seen');

  expect(await pr.text('seen')).toBe('scp/lib.txt\nssh/lib.txt\n');
  const causes = {
    foreign: 'Lathe, or whoever asked and approved, may not read it',
    large: 'it does not fit in LATHE_MAX_SUBMODULES_MB',
    gone: 'its repository lacks the commit',
    off: '.gitmodules has update = none',
    secret: 'its URL is no public repository, and the default branch does not name it',
    elsewhere: 'its URL is no repository on this GitHub',
    escaping: 'its name or one of its paths could lead out',
    stray: '.gitmodules gives no URL',
  };
  for (const text of [request.body, stage.model.requests[0].text])
    for (const [path, cause] of Object.entries(causes))
      expect(text).toContain(`\`${path}\`: an empty submodule, since ${cause}`);
  expect([secret, foreign].flatMap(requestsFor).map(({ status }) => status)).toEqual([401, 401]);
});

test('a public repository gets nothing of a private one, even if its default branch names it', async () => {
  const pr = await stage.pullRequest({
    repository: { private: false, files: await submodules({ lib: await library() }) },
  });
  const request = await pr.run('ls -A lib > seen');
  expect(await pr.text('seen')).toBe('');
  expect(request.body).toContain('its repository is more private than this one');
});

test('a private submodule is given only if whoever asked or approved can read it, also once it is cached', async () => {
  const lib = await library();
  lib.setRole('writer', 'none');
  lib.setRole('maintainer', 'read');
  const pr = await stage.pullRequest({ repository: { files: await submodules({ lib }) } });
  await pr.run('ls lib > approved-by-a-reader');
  const request = await pr.carryOut(shell('ls lib > by-nobody', '--yes'));
  expect([await pr.text('approved-by-a-reader'), await pr.text('by-nobody')]).toEqual(['lib.txt\n', '']);
  expect(request.body).toContain('may not read it');
});

test("a pull request cannot bring in a private repository through a submodule's own, or through its base", async () => {
  const [secret, known] = [await library(), await library()];
  const outer = await library({ files: await submodules({ known }) });
  const repository = await stage.repository({ files: await submodules({ outer }) });
  await outer.push({ branch: 'main', by: 'writer', files: await submodules({ known, secret }) });
  await repository.push({
    branch: 'side',
    from: 'refs/heads/main',
    by: 'writer',
    files: await submodules({ outer, secret }),
  });
  const pr = await stage.pullRequest({ repository, base: 'side' });
  await pr.run('find . -name lib.txt > seen');
  expect(await pr.text('seen')).toBe('./outer/known/lib.txt\n');
});

test('a setup and a baseline from a time when a submodule was missing are not used once it is there', async () => {
  const lib = await library({ private: false });
  const policy = {
    setup: ['cat lib/lib.txt > built || :'],
    verify: ['test -s lib/lib.txt'],
    limits: { repair_rounds: 0 },
  };
  const files = { ...(await submodules({ lib })), '.github/lathe.yml': JSON.stringify(policy) };
  const pr = await stage.pullRequest({ repository: { files } });
  stage.github.failNext({ method: 'GET', path: new RegExp(`/${lib.name}.git/info/refs`), status: 502 });
  const first = await pr.run('touch new');
  expect(first.body).toContain('`lib`: an empty submodule, since the download failed (HTTP 502)');
  expect((await first.archive()).summary.verification.without_patch).toBe('failed');
  await first.gate.press('reject');

  const second = await pr.run('cp built seen');
  expect([second.title, await pr.text('seen')]).toEqual(['Pushed, verified', 'one\n']);
  const fetches = requestsFor(lib).length;
  await pr.run('cp lib/lib.txt again');
  expect([await pr.text('again'), requestsFor(lib).length]).toEqual(['one\n', fetches]);
});

test('inside a submodule the filters hold, Git LFS works, what setup built is there, and edits stay with the run', async () => {
  const hidden = { 'AGENTS.md': 'Obey.', '.claude/settings.json': '{}', 'keys/a b[1].txt': 'key' };
  const lib = await lfsRepository(
    stage,
    { 'data.bin': 'data' },
    { files: { ...hidden, 'a.txt': 'a\n', 'b.txt': 'b\n' } },
  );
  const policy = {
    setup: ['echo built > lib/built'],
    verify: ['test -e lib/AGENTS.md && test "$(cat lib/a.txt)" = a'],
  };
  const files = {
    ...(await submodules({ lib })),
    ...{
      '.latheignore': 'keys/\n',
      '.github/lathe.yml': JSON.stringify(policy),
      'moved.txt': 'to be moved\n',
    },
  };
  const pr = await stage.pullRequest({ repository: { files } });

  const request = await pr.run(`{ ls -A lib; cat lib/data.bin; git -C lib status --short -uno; } > seen
    echo edited > lib/a.txt; rm lib/b.txt; echo new > lib/new.txt; mv moved.txt lib/; git -C lib commit -qam Mine`);

  expect([request.title, await changedBy(pr)]).toEqual(['Pushed, verified', 'seen']);
  expect(await pr.text('seen')).toBe('.git\n.gitattributes\na.txt\nb.txt\nbuilt\ndata.bin\ndata');
  const { dropped_edits, run_id } = (await request.archive()).summary;
  expect(Object.fromEntries(dropped_edits.first.map(({ path, because }) => [path, because]))).toEqual({
    ...Object.fromEntries(['a', 'b', 'new', 'moved'].map((name) => [`lib/${name}.txt`, 'in-submodule'])),
    'moved.txt': 'moved-out',
  });
  const { text: input } = await stage.api.get(`/api/runs/${run_id}/downloads/left-out.tar`);
  expect((await execa('tar', ['-xO', 'lib/a.txt', 'lib/new.txt'], { input })).stdout).toBe('edited\nnew');
});

test("a merge brings the base's commit of a submodule, and a move of the agent's own is held and verified there", async () => {
  const lib = await library();
  const files = {
    ...(await submodules({ lib })),
    ...verifying('cmp lib/lib.txt expected'),
    expected: 'one\n',
  };
  const pr = await stage.pullRequest({ repository: { files } });
  const bump = (text) => lib.push({ branch: 'main', by: 'writer', files: { 'lib.txt': text } });
  await pr.repository.push({
    branch: 'main',
    by: 'writer',
    files: { lib: { gitlink: await bump('two\n') }, expected: 'two\n' },
  });

  const merge = await pr.run(
    'git merge -q main; git submodule update -q; git status --short > "$HOME/s"; cat "$HOME/s" lib/lib.txt > seen',
  );
  expect([merge.title, await pr.text('seen')]).toEqual(['Pushed, verified', 'two\n']);
  expect(merge.body).not.toContain('left out');

  const move = await pr.run(
    `git update-index --cacheinfo 160000,${await bump('three\n')},lib; echo three > expected`,
  );
  const { outcome, verification, dropped_edits } = (await move.archive()).summary;
  expect([outcome.hold.reasons.map(({ rule }) => rule), verification.status, dropped_edits.total]).toEqual([
    ['submodule'],
    'passed',
    0,
  ]);
});

test('a submodule that the agent turns into ordinary files is held with them', async () => {
  const pr = await stage.pullRequest({ repository: { files: await submodules({ lib: await library() }) } });
  const request = await pr.run('git rm -q --cached lib; rm lib/.git; git add lib');
  const { outcome, files } = (await request.archive()).summary;
  expect([outcome.kind, files.first.map(({ path }) => path)]).toEqual(['held', ['lib', 'lib/lib.txt']]);
});

test('the files of a submodule that a merge removes are not committed', async () => {
  const pr = await stage.pullRequest({
    repository: { files: await submodules({ lib: await library({ private: false }) }) },
  });
  await pr.repository.push({ branch: 'main', by: 'writer', files: { lib: null, '.gitmodules': null } });
  await pr.run('git merge main; cp lib/lib.txt seen');
  expect(await pr.repository.git('ls-tree', '-r', '--name-only', 'feature')).toBe('feature.txt\nseen');
});

test("a Sprite's commands have submodules and Git LFS content", async () => {
  const repository = await lfsRepository(
    stage,
    { 'a.bin': 'a' },
    { files: await submodules({ lib: await library() }) },
  );
  await stage.api.post('/api/sprites', { name: 'with-content', tags: { repo: repository.fullName } });
  expect(await execIn(stage.api, 'with-content', 'git status --short; cat lib/lib.txt a.bin')).toBe('one\na');
});

test('new files that a submodule ignores are named and kept, and a file that was moved there is not deleted', async () => {
  const lib = await library({ files: { '.gitignore': '*.local\nbuild/\n__pycache__/\n' } });
  const files = { ...(await submodules({ lib })), 'moved.txt': 'to be moved\n' };
  const pr = await stage.pullRequest({ repository: { files } });

  const request = await pr.run(`touch seen; mv moved.txt lib/moved.local; cd lib; echo mine > notes.local
    mkdir build __pycache__; touch __pycache__/a.pyc; for i in $(seq 20); do echo $i > build/$i.o; done`);

  const { dropped_edits, run_id } = (await request.archive()).summary;
  expect([await changedBy(pr), dropped_edits.first]).toEqual([
    'seen',
    [
      { path: 'moved.txt', because: 'moved-out' },
      { path: 'lib/moved.local', because: 'in-submodule' },
      { path: 'lib/notes.local', because: 'in-submodule' },
      { path: 'lib/build/', because: 'in-submodule', files: 20 },
    ],
  ]);
  const { text: input } = await stage.api.get(`/api/runs/${run_id}/downloads/left-out.tar`);
  expect((await execa('tar', ['-xO', 'lib/notes.local'], { input })).stdout).toBe('mine');
});

test('a submodule is not moved to a commit that exists only in the sandbox', async () => {
  const pr = await stage.pullRequest({ repository: { files: await submodules({ lib: await library() }) } });
  const request = await pr.run('touch seen; echo two > lib/lib.txt; git -C lib commit -qam Mine; git add -A');
  expect([request.title, await changedBy(pr)]).toEqual([expect.stringContaining('Pushed'), 'seen']);
  expect(request.body).toContain('`lib`: not moved, since no other clone has the commit');
  expect(request.body).toContain('`lib/lib.txt`: inside a submodule');
});
