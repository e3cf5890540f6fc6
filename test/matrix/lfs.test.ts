import { execa } from 'execa';
import { expect, test } from 'vitest';
import { IN_LFS, keepInLfs, lfsRepository, oidOf, pointerTo, verifying } from '../content/support.ts';
import { ANSWER } from '../scenarios/support/conversation.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage({ LATHE_MAX_LFS_MB: '3', LATHE_MAX_PATCH_MB: '1' });

const BATCH = { method: 'POST', path: /\/info\/lfs\/objects\/batch$/ };
const MB = 1024 * 1024;
const storedIn = ({ repository }, content) => repository.lfsObjects.get(oidOf(content))?.toString();

async function pullRequestWith(contents, files = {}, options = {}) {
  return stage.pullRequest({ repository: await lfsRepository(stage, contents, { files }), ...options });
}

test("git's everyday commands do no harm, and each kind of edit is committed as git-lfs would", async () => {
  const large = 'x'.repeat(2 * MB);
  const many = Object.fromEntries(Array.from({ length: 101 }, (_, i) => [`many/${i}.bin`, `number ${i}`]));
  const pr = await pullRequestWith(
    { ...many, 'a.bin': 'a', 'b.bin': 'b', 'c.bin': 'c', 'large.bin': large, 'crlf.bin': 'crlf' },
    {
      'raw.bin': 'never in LFS',
      'crlf.bin': pointerTo('crlf').replaceAll('\n', '\r\n'),
      '.gitignore': 'out/\n',
    },
  );
  keepInLfs(pr.repository, 'from the base');
  await pr.repository.push({ branch: 'main', by: 'writer', files: { 'c.bin': pointerTo('from the base') } });

  const request = await pr.run(`touch *.bin; test -z "$(git status --short)"
    printf oops > a.bin; git checkout -- a.bin; printf edited > b.bin; git stash -q; cat b.bin > "$HOME/seen"
    git merge -q main; git stash pop -q; git add -A; git commit -qm Mine
    cat a.bin b.bin c.bin crlf.bin many/100.bin >> "$HOME/seen"; mv "$HOME/seen" seen
    mv large.bin moved.bin; : > empty.bin; printf 'one\\r\\n' > 'né w.bin'; chmod +x 'né w.bin'
    mkdir out; printf ignored > out/x.bin`);

  expect(await pr.text('seen')).toBe('baeditedfrom the basecrlfnumber 100');
  const { files, run_id } = (await request.archive()).summary;
  expect(files.first.map(({ path }) => path)).toEqual([
    'b.bin',
    'empty.bin',
    'large.bin',
    'moved.bin',
    'né w.bin',
    'seen',
  ]);
  expect(
    await Promise.all(
      ['b.bin', 'moved.bin', 'empty.bin', 'né w.bin', 'raw.bin'].map((path) => pr.text(path)),
    ),
  ).toEqual([...[pointerTo('edited'), pointerTo(large), '', pointerTo('one\r\n')], 'never in LFS']);
  expect([storedIn(pr, 'edited'), storedIn(pr, 'one\r\n')]).toEqual(['edited', 'one\r\n']);
  expect(await pr.repository.git('ls-tree', 'feature', 'né w.bin')).toMatch(/^100755/);
  expect(await (await request.archive()).read('patches/export.diff')).toContain(
    `+oid sha256:${oidOf('edited')}`,
  );
  expect((await stage.api.get(`/api/runs/${run_id}/downloads/left-out.tar`)).text).toContain('ignored');
});

test('a file that is too large, absent or damaged stays a pointer and is named, and .lfsconfig changes nothing', async () => {
  const pr = await pullRequestWith(
    { 'fine.bin': 'fine', 'large.bin': 'x'.repeat(4 * MB), 'damaged.bin': 'right' },
    { 'absent.bin': pointerTo('absent') },
    { files: { '.lfsconfig': '[lfs]\n\turl = https://lfs.invalid/store\n' } },
  );
  pr.repository.lfsObjects.set(oidOf('right'), Buffer.from('wrong'));
  const request = await pr.run('grep -L ^oid *.bin > seen');
  expect(await pr.text('seen')).toBe('fine.bin\n');
  const causes = {
    large: 'it does not fit in LATHE_MAX_LFS_MB',
    absent: "the repository's own",
    damaged: 'the download did not match',
  };
  for (const text of [request.body, stage.model.requests[0].text])
    for (const [name, cause] of Object.entries(causes))
      expect(text).toContain(`\`${name}.bin\`: only a Git LFS pointer, since ${cause}`);

  const upload = await pr.run('printf new > new.bin');
  expect([upload.body, storedIn(pr, 'new')]).toEqual([
    expect.stringContaining('.lfsconfig names another server'),
    undefined,
  ]);
});

test('after a 502 the files are pointers, an edit is still no raw commit, and the next run downloads once', async () => {
  const pr = await pullRequestWith({ 'a.bin': 'a', 'b.bin': 'once' });
  stage.github.failNext({ ...BATCH, status: 502 });
  const request = await pr.run('printf edited > a.bin');
  expect(request.body).toContain('`b.bin`: only a Git LFS pointer, since the download failed (HTTP 502)');
  expect([await pr.text('a.bin'), storedIn(pr, 'edited')]).toEqual([pointerTo('edited'), 'edited']);

  pr.repository.rename('renamed');
  await pr.run('cat b.bin > seen');
  await pr.run('cat b.bin >> seen');
  const downloads = stage.github.requests.filter(({ path }) => path === `/lfs-storage/${oidOf('once')}`);
  expect([await pr.text('seen'), downloads.length]).toEqual(['onceonce', 1]);
});

test('the first file of a repository in Git LFS outlasts a round of repair', async () => {
  const policy = 'verify: ["! test -e new.bin || cmp new.bin copy"]';
  const pr = await stage.pullRequest({ repository: { policy } });
  const request = await pr.run(
    `if [ -e new.bin ]; then git status --short > "$HOME/s"; cat "$HOME/s" new.bin > copy
    else echo '${IN_LFS.trim()}' > .gitattributes; printf content > new.bin; fi`,
    { more: [ANSWER] },
  );
  expect([request.title, await pr.text('new.bin'), storedIn(pr, 'content')]).toEqual([
    'Pushed, verified',
    pointerTo('content'),
    'content',
  ]);
});

test('a secret in it holds the patch, and the content is uploaded only after approval, from the saved work', async () => {
  const pr = await pullRequestWith({ 'a.bin': 'a' }, verifying('grep -q . a.bin'));
  const secret = `ghp_${'Zx81Qw7Er5Ty3Ui9Op2As4Df6Gh0Jk1Lm3Nb'}`;
  const request = await pr.run(`printf '%s%s' ${secret.slice(0, 3)} ${secret.slice(3)} > a.bin`);
  expect([request.title, storedIn(pr, secret)]).toEqual(['The patch is waiting for approval', undefined]);

  await execa('sh', ['-c', 'rm -rf workers/*/mirrors/*'], { cwd: stage.dataDir });
  await request.gate.press('approve');
  await stage.idle();
  expect([await pr.text('a.bin'), storedIn(pr, secret)]).toEqual([pointerTo(secret), secret]);
});

test("it counts against the patch's limit", async () => {
  const pr = await pullRequestWith({ 'a.bin': 'a' });
  const request = await pr.run('head -c 1500000 /dev/urandom > a.bin');
  expect([request.body, pr.repository.lfsObjects.size]).toEqual([
    expect.stringContaining('LATHE_MAX_PATCH_MB'),
    1,
  ]);
  expect(await (await request.archive()).read('patches/export.diff')).toContain('literal 1500000');
});

test('if the upload is refused nothing is pushed, and the patch that is handed over has the content', async () => {
  const pr = await pullRequestWith({ 'a.bin': 'a' });
  const meanwhile = async () =>
    stage.github.failNext({ ...BATCH, status: 403, message: 'This repository is over its data quota.' });
  const request = await pr.run('printf edited > a.bin', { meanwhile });
  expect([request.body, await pr.text('a.bin')]).toEqual([
    expect.stringContaining('over its data quota'),
    pointerTo('a'),
  ]);

  const sh = await pr.checkout();
  await sh(`git config filter.lfs.clean "sed s/edited/cleaned/"; ${request.applyCommand}`);
  expect(await sh('cat a.bin; git show :a.bin')).toBe('editedcleaned');
});

test('a conflict between two pointers is never committed as content', async () => {
  const pr = await pullRequestWith({ 'a.bin': 'a' }, verifying('test -e a.bin'), {
    files: { 'a.bin': pointerTo('ours') },
  });
  keepInLfs(pr.repository, 'ours', 'theirs');
  await pr.repository.push({ branch: 'main', by: 'writer', files: { 'a.bin': pointerTo('theirs') } });
  const careless = await pr.run('git merge main || :; git add -A');
  expect([(await careless.archive()).summary.outcome.obstacle, await pr.text('a.bin')]).toEqual([
    'unresolved',
    pointerTo('ours'),
  ]);

  await pr.run('git merge main || :; git checkout --theirs a.bin; git add a.bin; cp a.bin seen');
  expect([await pr.text('a.bin'), await pr.text('seen')]).toEqual([pointerTo('theirs'), 'theirs']);
});

test('after a 502 on the upload, the saved work is published with no second agent', async () => {
  const pr = await pullRequestWith({ 'a.bin': 'a' });
  stage.github.failNext({ method: 'PUT', path: /lfs-storage/, status: 502 });
  const request = await pr.run('printf edited > a.bin');
  await stage.fireDueTimers({ minutes: 10 });
  await request.reaches('Pushed');
  await stage.idle();
  expect([await pr.text('a.bin'), storedIn(pr, 'edited'), stage.model.requests.length]).toEqual([
    pointerTo('edited'),
    'edited',
    1,
  ]);
});

test('attributes that are not committed make no pointer', async () => {
  const pr = await stage.pullRequest({ repository: { files: { '.gitignore': '.gitattributes\n' } } });
  await pr.run(`echo '${IN_LFS.trim()}' > .gitattributes; printf content > new.bin`);
  expect(await pr.text('new.bin')).toBe('content');
});

test('a secret that the file already held is not one that the patch adds', async () => {
  const old = `ghp_${'Zx81Qw7Er5Ty3Ui9Op2As4Df6Gh0Jk1Lm3Nb'}\n`;
  const pr = await pullRequestWith({ 'a.bin': old }, verifying('test -e a.bin'));
  await pr.run('echo more >> a.bin');
  expect(await pr.text('a.bin')).toBe(pointerTo(`${old}more\n`));

  const request = await pr.run('sed -i 1s/Zx81/Yw92/ a.bin');
  expect(request.title).toBe('The patch is waiting for approval');
});

test('new content outlasts a round of repair when .latheignore hides the attributes', async () => {
  const policy = 'verify: ["! test -e new.bin || cmp new.bin copy"]';
  const pr = await pullRequestWith({}, { '.latheignore': '.gitattributes\n', '.github/lathe.yml': policy });
  await pr.run('if [ -e new.bin ]; then cp new.bin copy; else printf content > new.bin; fi', {
    more: [ANSWER],
  });
  expect([await pr.text('new.bin'), await pr.text('copy'), storedIn(pr, 'content')]).toEqual([
    pointerTo('content'),
    'content',
    'content',
  ]);
});
