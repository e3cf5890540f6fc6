import { expect, test } from 'vitest';
import { ANSWER, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const NAME = 'Lathe / independent review';
const APPROVED = { state: 'approved' } as const;
const stage = sharedStage();

/** The check that GitHub would go by, once Lathe has done all that it owes. */
async function checkOf({ pull }) {
  await stage.idle();
  const head = await pull.headSha();
  return pull.checkRuns.findLast(({ name, headSha }) => name === NAME && headSha === head);
}
const verdictOf = async (pr) => (await checkOf(pr))?.conclusion;
const states = ({ pull }) => pull.reviews.map(({ author, state }) => `${author} ${state}`);

async function openedForWriter() {
  const issue = await stage.issue();
  await issue.carryOut(shell('echo x > x', '--yes'));
  return issue.pullRequest;
}

test('under a ruleset, whoever asked cannot approve, and the check follows the reviews and the head', async () => {
  const pr = await openedForWriter();
  const { pull, repository } = pr;
  repository.addRule('main', 'pull_request', { approvals: 1 });
  expect(await verdictOf(pr)).toBe('action_required');

  await pull.edit('writer', { body: 'Requested by @maintainer.' });
  await pull.review('writer', APPROVED);
  await pull.review('stranger', APPROVED);
  expect([await verdictOf(pr), states(pr)]).toEqual([
    'action_required',
    ['writer dismissed', 'stranger approved'],
  ]);
  expect(pull.reviews[0].dismissalMessage).toMatch(/^@writer asked Lathe.*not an independent review/);
  expect((await stage.audit()).at(-1)).toContain('they asked for the work');

  const { id } = await pull.review('maintainer', APPROVED);
  expect(await verdictOf(pr)).toBe('success');
  await pull.dismissReview('maintainer', id);
  expect(await verdictOf(pr)).toBe('action_required');

  // The check is the commit's, so a pull request of one's own on that commit must not pass it.
  await repository.git('branch', 'twin', pull.headBranch);
  const twin = await stage.pullRequest({ repository, head: 'twin', files: {} });
  await repository.git('update-ref', `refs/heads/${pull.headBranch}`, 'twin');
  await repository.push({ branch: 'elsewhere', by: 'writer', files: {} });
  await stage.idle();
  await twin.pull.edit('writer', { title: 'Look again' });
  expect([await twin.pull.headSha(), await verdictOf(twin)]).toEqual([
    await pull.headSha(),
    'action_required',
  ]);

  // The maintainer now asks for work too, and so it takes both.
  await pull.review('maintainer', APPROVED);
  await pr.carryOut(shell('echo y > y', '--yes'), { login: 'maintainer' });
  expect([await verdictOf(pr), states(pr).at(-1)]).toEqual(['action_required', 'maintainer dismissed']);
  await pull.review('writer', APPROVED);
  await stage.idle();
  await pull.review('maintainer', APPROVED);
  expect([await verdictOf(pr), states(pr).slice(-2)]).toEqual([
    'success',
    ['writer dismissed', 'maintainer approved'],
  ]);
});

test('an approval is left where no review is required, and is found under classic protection with no webhook', async () => {
  const pr = await openedForWriter();
  const { pull, repository } = pr;
  async function afterAnHour() {
    stage.advanceClock({ hours: 1 });
    await stage.github.until(() => pull.reviews[0].state !== 'approved', 'the dismissal');
    return [await verdictOf(pr), states(pr)];
  }
  await pull.review('writer', APPROVED);
  expect([await verdictOf(pr), states(pr)]).toEqual(['action_required', ['writer approved']]);

  const lift = repository.addRule('main', 'pull_request', {
    approvals: 1,
    classic: true,
    restrictsDismissals: true,
  });
  await pull.rerun('writer', await checkOf(pr));
  await pull.rerunSuite('writer');
  expect([await verdictOf(pr), states(pr)]).toEqual(['action_required', ['writer approved']]);
  expect(pr.lathesComments.map(({ body }) => body)).toEqual([
    expect.stringContaining('not let Lathe dismiss'),
  ]);

  lift();
  repository.addRule('main', 'pull_request', { approvals: 1, classic: true });
  expect(await afterAnHour()).toEqual(['action_required', ['writer dismissed']]);

  // Lathe's dismissal is no withdrawal, so the review still approves a request.
  const request = await pr.ask(shell('echo y > y'));
  stage.model.script([ANSWER]);
  stage.github.tick();
  await pull.review('writer', APPROVED);
  await stage.idle();
  expect([request.title, states(pr).at(-1)]).toEqual(['Pushed, not verified', 'writer dismissed']);
});

test("the check passes on every head of a person's pull request, from a fork too, and in the merge queue", async () => {
  const pr = await stage.pullRequest();
  const fork = await stage.pullRequest({ repository: pr.repository, author: 'stranger', fork: true });
  expect([await verdictOf(pr), await verdictOf(fork)]).toEqual(['success', 'success']);

  stage.github.dropDeliveries('pull_request.synchronize');
  await pr.pull.push('writer', { more: 'more' });
  expect(await verdictOf(pr)).toBeUndefined();
  await pr.say('writer', '/lathe status');
  expect(await verdictOf(pr)).toBe('success');

  const inQueue = await pr.pull.enqueue('writer');
  await stage.idle();
  expect(inQueue()).toMatchObject([{ name: NAME, conclusion: 'success' }]);
});

test('work that was asked for on the dashboard, under a shared token, takes a second approver', async () => {
  const issue = await stage.issue();
  const request = await issue.ask(shell('echo x > x'));
  await issue.say('writer', '/lathe cancel');
  const login = await stage.api.post('/api/login', { token: stage.api.token });
  const retried = await fetch(`${stage.api.origin}/api/intents/${request.id}/retry`, {
    method: 'POST',
    headers: { cookie: login.headers.get('set-cookie').split(';')[0], 'x-csrf-token': login.data.csrf_token },
  });
  expect(retried.status).toBe(200);
  stage.model.script([ANSWER]);
  await stage.api.post(`/api/intents/${(await retried.json()).data.id}/approve`);
  await stage.idle();

  const pr = issue.pullRequest;
  pr.repository.addRule('main', 'pull_request', { approvals: 1 });
  await pr.pull.review('maintainer', APPROVED);
  expect([await verdictOf(pr), states(pr)]).toEqual(['action_required', ['maintainer dismissed']]);
  expect(pr.pull.reviews[0].dismissalMessage).toContain('cannot tell that it was not @maintainer');
  await pr.pull.review('writer', APPROVED);
  expect([await verdictOf(pr), states(pr).at(-1)]).toEqual(['success', 'writer approved']);
});
