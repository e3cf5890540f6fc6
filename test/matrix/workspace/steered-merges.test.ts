import { expect, test } from 'vitest';
import { ANSWER, block, latch, shell } from '../../scenarios/support/conversation.ts';
import { sharedStage } from '../../scenarios/support/stage.ts';

const stage = sharedStage();
const HEEDS = `grep -q 'Use tabs' .lathe/brief.md && touch tabs || true`;

const pushToMain = ({ repository }, files) => repository.push({ by: 'writer', branch: 'main', files });

/** Asks for an update, and does something while that is queued behind another run. */
async function queuedUpdate(pr, script, meanwhile) {
  const [ahead, queued] = [latch(), latch()];
  stage.model.script([{ ...ANSWER, before: () => Promise.all([ahead.open(), queued.opened]) }, ANSWER]);
  await pr.ask(shell('true', '', 'ask'));
  await ahead.opened;
  const request = await pr.ask(`/lathe update --yes\n${block(script)}`);
  await meanwhile(request);
  queued.open();
  await stage.idle();
  return request;
}

test.each([
  ['no conflict', 'base.txt'],
  ['a conflict', 'feature.txt'],
])('a message for an update with %s is heeded in the one merge commit', async (_, file) => {
  const pr = await stage.pullRequest();
  await pushToMain(pr, { [file]: 'theirs\n' });
  const parents = await pr.repository.git('rev-parse', 'feature', 'main');

  const request = await queuedUpdate(pr, `echo both > feature.txt; ${HEEDS}`, ({ id }) =>
    pr.say('writer', `/lathe steer ${id} Use tabs.`),
  );

  expect([await pr.repository.git('rev-parse', 'feature^@'), await pr.text('tabs')]).toEqual([parents, '']);
  expect(request.body).toContain('- Delivered, from @writer');
});

test('a retry of a clean merge takes the newest base, with no agent', async () => {
  const pr = await stage.pullRequest({ repository: { policy: 'approval: { publish: always }' } });
  await pushToMain(pr, { 'one.txt': '1\n' });
  await pr.carryOut('/lathe update --yes', { script: [] });
  await pr.carryOut('/lathe cancel', { script: [] });
  const newest = await pushToMain(pr, { 'two.txt': '2\n' });

  expect((await pr.ask('/lathe retry')).body).toContain(`merges \`${newest.slice(0, 7)}`);
});

test('a retry does not bring in a merge of what has been taken off the base since', async () => {
  const pr = await stage.pullRequest();
  const before = await pr.repository.head('main');
  await pushToMain(pr, { 'leak.txt': 'private\n' });
  await pr.run('[ -e own ] || { git merge --no-edit main; touch own; exit 1; }');
  await pr.repository.git('update-ref', 'refs/heads/main', before);

  const retry = await pr.carryOut('/lathe retry --yes');

  expect([await pr.text('leak.txt'), retry.body]).toEqual([undefined, expect.stringContaining('--fresh')]);
});
