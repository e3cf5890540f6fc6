import { expect, test } from 'vitest';
import { ANSWER, latch, result, shell } from '../scenarios/support/conversation.ts';
import { afterARun, learned, proposal, skillPulls } from '../scenarios/support/skills.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage();

test('a reflector learns why a patch was rejected, and is not shown the patch', async () => {
  const pr = await stage.pullRequest();
  const held = await pr.run('echo "* @ze""bra" | tee CODEOWNERS');
  await pr.say('maintainer', '/lathe reject Owners are ours to choose.');
  await stage.idle();

  const request = await pr.carryOut(shell('cat .lathe/episodes/*', '', 'learn'));

  expect([held.title, request.body]).toEqual([
    'The patch was rejected',
    expect.stringContaining('Owners are ours to choose'),
  ]);
  expect(request.body).not.toContain('zebra');
});

test('a reflection that is canceled while its proposals are checked opens no pull request', async () => {
  const { pr, repository, run } = await afterARun(stage);
  const paused = latch();
  stage.model.script([
    {
      ...ANSWER,
      before: async () => paused.open(stage.github.pause({ method: 'GET', path: /project-\d+\/pulls$/ })),
    },
  ]);
  const request = await pr.ask(shell(result({ proposals: [proposal('late', { run })] }), '', 'learn'));
  const listing = await paused.opened;
  await listing.reached;

  await pr.say('writer', '/lathe cancel');
  listing.release();
  await stage.idle();

  expect([request.title, await repository.git('branch', '--list', 'lathe-skill/*')]).toEqual([
    'Canceled',
    '',
  ]);
});

test('a pull request whose answer was lost is found, and not made twice', async () => {
  const { repository, learn } = await afterARun(stage, { repository: { private: false } });
  stage.github.failNext({ method: 'POST', path: /\/pulls$/, status: 502, afterWrite: true });

  const request = await learn([proposal('once')]);

  expect([request.title, skillPulls(stage, repository).length]).toEqual([
    'Proposed a change to the skills',
    1,
  ]);
  const [{ pull }] = skillPulls(stage, repository);
  repository.addRule('lathe', 'pull_request', { approvals: 1, appMayBypass: true });
  await pull.review('writer', { state: 'approved' });
  await stage.idle();
  expect(pull.reviews).toMatchObject([{ state: 'dismissed' }]);
  expect(stage.model.requests).toHaveLength(2);
});

test('with five proposals open, no reflector is paid for', async () => {
  const { pr, repository, learn } = await afterARun(stage);
  await learn([proposal('first')]);
  const { body } = skillPulls(stage, repository)[0].pull;
  for (const name of ['b', 'c', 'd', 'e'])
    await repository.openPullRequest({
      author: 'writer',
      base: 'lathe',
      head: `lathe-skill/${name}`,
      body,
      files: learned(name),
    });
  const asked = stage.model.requests.length;

  expect(await pr.say('writer', '/lathe learn')).toContain('5 skill proposals are open already');
  expect(stage.model.requests).toHaveLength(asked);
});
