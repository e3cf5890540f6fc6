import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { ANSWER, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage({ LATHE_MAX_PATCH_MB: '1' });
const EDIT = 'sed -i s/one/ONE/ a.txt';
const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';
const NOT_PUSHED = 'Not pushed: the patch is ready to apply';

/** Runs the command from the status comment in a person's clone, and gives a file as it then is. */
async function afterApplying(pr, request, path = 'a.txt') {
  return (await pr.checkout())(`${request.applyCommand}; cat ${path}`);
}

describe('when the head moves during the run', () => {
  test.each([false, true])("only the agent's change goes on top (force-push: %s)", async (force) => {
    const pr = await stage.pullRequest();
    let moved = '';
    const meanwhile = async () => {
      moved = await pr.pull.push(
        'writer',
        { 'a.txt': 'one\ntwo\nthree\nfour\nfive\nsix\nSEVEN\n', 'feature.txt': null },
        { force },
      );
    };
    const request = await pr.run(EDIT, { meanwhile });
    expect((await pr.repository.git('rev-parse', 'feature^')).trim()).toBe(moved);
    expect([await pr.text('a.txt'), await pr.text('feature.txt')]).toEqual([
      'ONE\ntwo\nthree\nfour\nfive\nsix\nSEVEN\n',
      undefined,
    ]);
    expect(request.body).toContain('The branch had moved');
    expect((await request.archive()).files.some((path) => path.startsWith('source/'))).toBe(!force);
  });

  test('a push that lands just before Lathe’s own is kept', async () => {
    const pr = await stage.pullRequest();
    const push = stage.github.pause({ method: 'POST', path: /git-receive-pack/ });
    const running = pr.run(EDIT);
    await push.reached;
    await pr.pull.push('writer', { 'b.txt': 'raced\n' });
    push.release();
    expect((await running).title).toBe('Pushed, not verified');
    expect([await pr.text('b.txt'), await pr.text('a.txt')]).toEqual([
      'raced\n',
      expect.stringContaining('ONE'),
    ]);
  });

  test('a conflict pushes nothing, and the work is in the archive', async () => {
    const pr = await stage.pullRequest();
    const request = await pr.run(EDIT, { meanwhile: () => pr.pull.push('writer', { 'a.txt': 'uno\n' }) });
    expect(request.title).toBe(NOT_PUSHED);
    expect(request.body).toContain('conflicts with it in:\n\n```text\na.txt');
    expect(await pr.text('a.txt')).toBe('uno\n');
    expect(await (await request.archive()).read('exported-files/a.txt')).toContain('ONE');
  });

  test('the same change by someone else is not pushed again', async () => {
    const pr = await stage.pullRequest();
    const request = await pr.run('echo same > b', {
      meanwhile: () => pr.pull.push('writer', { b: 'same\n' }),
    });
    expect(request.title).toBe('Already on the branch');
    expect(await pr.repository.git('log', '-1', '--format=%an', 'feature')).toContain('writer');
  });

  test.each([
    ['deleted, and a similar one remains', { 'a.txt': null }],
    ['renamed', { 'a.txt': null, 'CLAUDE.md': LINES }],
    ['made a folder', { 'a.txt': null, 'a.txt/inner': LINES }],
    ['left, but a file stands where the agent made a folder', { new: 'a file\n' }],
  ])("no other file is touched when the agent's file was %s", async (_, files) => {
    const pr = await stage.pullRequest({ files: { 'twin.txt': `${LINES}eight\n` } });
    const request = await pr.run(`${EDIT}; mkdir new; echo x > new/x`, {
      meanwhile: () => pr.pull.push('writer', files),
    });
    expect([request.title, request.body]).toEqual([NOT_PUSHED, expect.stringContaining('conflicts with it')]);
    expect(await pr.repository.git('log', '-1', '--format=%an', 'feature')).toContain('writer');
  });

  test('the patch is gated again', async () => {
    const numbered = (name, content) =>
      Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`${name}-${n}`, content]));
    const pr = await stage.pullRequest({ files: { ...numbered('mine', 'a'), ...numbered('yours', 'b') } });
    const request = await pr.run('rm mine-*', {
      meanwhile: () => pr.pull.push('writer', numbered('yours', null)),
    });
    expect([request.title, request.body]).toEqual([
      'The patch is waiting for approval',
      expect.stringContaining('deletes many files'),
    ]);
  });

  test('a secret that was force-pushed away does not come back through the archive', async () => {
    const token = ['ghp', 'Zq3kLm8Np2Rt5Vx7Ac9Df1Gh4Jk6Mn0Pq2St'].join('_');
    const pr = await stage.pullRequest({ files: { conf: `token = ${token}\n` } });
    const meanwhile = () => pr.pull.push('writer', { conf: 'token =\n' }, { force: true });
    const request = await pr.run('echo more >> conf', { meanwhile });
    expect(await (await request.archive()).read('patches/export.diff')).toContain('+more');
    expect(await pr.repository.git('log', '--patch', 'lathe')).not.toContain(token);
  });
});

describe("when the branch changes just after Lathe's push", () => {
  async function justAfterThePush(pr, happen) {
    const push = stage.github.pause({ method: 'POST', path: /git-receive-pack/, afterWrite: true });
    const running = pr.run(EDIT);
    await push.reached;
    await happen();
    push.release();
    return running;
  }

  test('a commit that someone took out is not published again', async () => {
    const pr = await stage.pullRequest();
    const from = await pr.pull.headSha();
    const rewrite = { by: 'writer', branch: 'feature', from, force: true, files: { b: 'instead\n' } };
    const request = await justAfterThePush(pr, () => pr.repository.push(rewrite));
    expect(request.title).toBe('The push could not be confirmed');
    expect(await pr.text('a.txt')).toBe(LINES);
  });

  test('a commit whose branch was deleted at once is not called unpushed', async () => {
    const pr = await stage.pullRequest();
    const request = await justAfterThePush(pr, () =>
      pr.repository.git('update-ref', '-d', 'refs/heads/feature'),
    );
    expect(['Pushed, not verified', 'The push could not be confirmed']).toContain(request.title);
  });
});

describe('no work is lost', () => {
  test.each([
    ['protected', 'GH006'],
    ['ruleset', 'GH013'],
  ])('when a %s branch refuses the push, whatever the agent claims', async (refusal, code) => {
    const pr = await stage.pullRequest();
    const head = await pr.pull.headSha();
    pr.repository.refusePushes('feature', refusal);
    const request = await pr.run(`${EDIT}; echo 'I pushed the fix.'`);
    expect(await pr.pull.headSha()).toBe(head);
    expect([request.title, request.check.conclusion]).toEqual([NOT_PUSHED, 'failure']);
    expect(request.body).toContain(code);
    expect(await afterApplying(pr, request)).toContain('ONE');
  });

  test('when every token expires during the run', async () => {
    const pr = await stage.pullRequest();
    const request = await pr.run(EDIT, { meanwhile: async () => stage.github.expireTokens() });
    expect(request.title).toBe('Pushed, not verified');
    expect(stage.model.requests).toHaveLength(1);
  });

  test('when the token expires in the middle of the push', async () => {
    const pr = await stage.pullRequest();
    const push = stage.github.pause({ method: 'POST', path: /git-receive-pack/ });
    const running = pr.run(EDIT);
    await push.reached;
    stage.github.expireTokens();
    push.release();
    expect((await running).title).toBe('Pushed, not verified');
    expect(stage.model.requests).toHaveLength(1);
  });

  test.each([
    [
      'the approver loses access',
      (pr) => pr.repository.setRole('maintainer', 'none'),
      'maintainer may no longer approve',
    ],
    [
      // Had Lathe heard of it, it would have stopped the agent.
      'the pull request is closed unheard',
      (pr) => {
        stage.github.dropDeliveries('pull_request.closed');
        return pr.pull.close('writer');
      },
      'the pull request was closed',
    ],
  ])('when %s during the run, which stops the push', async (_, happen, reason) => {
    const pr = await stage.pullRequest();
    const head = await pr.pull.headSha();
    const request = await pr.run(EDIT, { meanwhile: async () => happen(pr) });
    expect(await pr.repository.head('feature')).toBe(head);
    expect(request.body).toContain(reason);
    expect(await afterApplying(pr, request)).toContain('ONE');
  });

  test("when the patch is over the size limit, which counts only the agent's change", async () => {
    const pr = await stage.pullRequest({ files: { 'big.bin': randomBytes(3_000_000) } });
    expect((await pr.run(EDIT)).title).toBe('Pushed, not verified');
    const request = await pr.run('head -c 1200000 /dev/urandom > new.bin; cksum < new.bin > sum');
    expect(request.body).toContain('LATHE_MAX_PATCH_MB');
    expect(await pr.text('sum')).toBeUndefined();
    expect(
      await (await pr.checkout())(`${request.applyCommand}; cksum < new.bin | cmp - sum && echo whole`),
    ).toBe('whole');
  });

  test('when the agent also leaves a file that is too large to keep', async () => {
    const pr = await stage.pullRequest({
      repository: { files: { '.latheignore': 'out/\n', 'a.txt': LINES } },
    });
    const filtered = await pr.run('echo x > x; mkdir out; truncate -s 101M out/bundle');
    expect(filtered.title).toBe('Pushed, not verified');
    const request = await pr.run(`${EDIT}; truncate -s 101M core`);
    expect([request.title, request.body]).toEqual([
      NOT_PUSHED,
      expect.stringContaining('`core`: too large to keep'),
    ]);
    expect(await afterApplying(pr, request)).toContain('ONE');
  });

  test.each([false, true])(
    'on a fork whose branch is also named main (fork deleted: %s)',
    async (isDeleted) => {
      const pr = await stage.pullRequest({
        repository: { private: false },
        author: 'stranger',
        head: 'main',
        fork: true,
      });
      const main = await pr.repository.head('main');
      if (isDeleted) await pr.pull.deleteFork();
      const request = await pr.run('cat feature.txt feature.txt > twice');
      expect(request.checks[0].summary).toContain('Lathe never pushes to a fork');
      expect(await pr.repository.head('main')).toBe(main);
      expect(await afterApplying(pr, request, 'twice')).toBe('feature\nfeature');
      // No snapshots of a fork, and no transcripts in a public repository.
      expect((await request.archive()).files.filter((path) => /^(source|sessions)\//.test(path))).toEqual([]);
    },
  );
});

test('a write whose answer was lost is not made twice', async () => {
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  await stage.idle();
  const lost = { method: 'POST', status: 502, afterWrite: true, headers: { 'retry-after': '1' } };
  for (const path of [/\/issues\/\d+\/comments$/, /\/check-runs$/]) stage.github.failNext({ ...lost, path });
  const request = await pr.ask(shell(EDIT));
  expect([pr.lathesComments.length, request.checks.length]).toEqual([1, 1]);

  stage.github.failNext({ ...lost, path: /git-receive-pack/, times: 2 });
  stage.model.script([ANSWER]);
  await request.press('approve');
  await stage.idle();
  expect(request.title).toBe('Pushed, not verified');
  expect((await pr.repository.git('rev-list', '--count', `${head}..feature`)).trim()).toBe('1');
  expect((await pr.repository.git('log', '--format=%s', 'lathe')).match(/^Archive/gm)).toHaveLength(1);
});
