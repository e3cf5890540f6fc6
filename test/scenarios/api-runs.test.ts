import { beforeAll, expect, test } from 'vitest';
import { apiAt } from './support/api.ts';
import { ANSWER, latch, result, shell } from './support/conversation.ts';
import { MODEL_KEY, sharedStage } from './support/stage.ts';
import { createToken, revokeToken } from './support/stored-tokens.ts';

const stage = sharedStage({ LATHE_PUBLIC_URL: 'http://lathe.example' });
const GIF = Buffer.from('R0lGODlhAQABAAAAACwAAAAAAQABAAACAkwBADs=', 'base64');
let operator = apiAt('');

beforeAll(async () => {
  operator = stage.api.as(await createToken(stage, 'desk', 'operator'));
});

const order = ({ id }, action, body = undefined, api = operator) =>
  api.post(`/api/intents/${id}/${action}`, body);
const read = async (path) => (await operator.get(path)).data;

test('a request from GitHub is read, approved and followed, and counts in the figures', async () => {
  const pr = await stage.pullRequest({
    repository: { policy: 'verify: ["grep -q eight a.txt && echo fine"]' },
  });
  const held = latch();
  stage.model.script([
    { shell: `echo eight >> a.txt; echo ${MODEL_KEY.slice(0, 9)}''${MODEL_KEY.slice(9)}` },
    { finish: { status: 'done', summary: 'Added a line.' }, before: () => held.opened },
  ]);
  const request = await pr.ask('/lathe process --runner claude-p-stream add a line');
  const waiting = await read(`/api/intents/${request.id}`);
  expect(waiting).toMatchObject({
    summary: 'add a line',
    source: { type: 'webhook', id: 'writer' },
    repo: `acme/${pr.repository.name}`,
    subject: { name: 'pr-1' },
    payload: { commit: await pr.pull.headSha(), runner: 'claude-p-stream', budget_usd: 5 },
  });
  expect(request.check.text).toContain(waiting.input.text);
  expect(request.check.detailsUrl).toBe(`http://lathe.example/intents/${request.id}`);
  expect(await order(request, 'start')).toMatchObject({ status: 422, code: 'INVALID_STATE' });

  await order(request, 'approve', { reason: 'Read it' });
  expect((await read(`/api/intents/${request.id}`)).transition_log[3].reason).toMatch(/: Read it$/);
  const { run_id: id } = await operator.until(`/api/intents/${request.id}`, ({ run_id }) => run_id);
  const path = `/api/runs/${id}`;
  const early = await operator.until(`${path}/events`, (events) => events.at(-1)?.kind === 'tool_result');
  expect(early.slice(-2)).toMatchObject([
    { tool: 'Bash', text: expect.stringContaining('echo eight') },
    { text: '[redacted]', is_error: false },
  ]);
  expect(await read(path)).toMatchObject({
    status: 'running',
    step: 'agent',
    outcome: null,
    finished_at: null,
    receipt: { requests: 1 },
  });
  expect((await read(`${path}/verification`)).status).toBe('pending');
  held.open();
  await stage.idle();

  const run = await read(path);
  expect(run).toMatchObject({
    status: 'succeeded',
    outcome: { kind: 'pushed', title: 'Pushed, verified' },
    agent_summary: 'Added a line.',
    receipt: { requester: 'writer', approver: 'token:desk', sandbox: 'bwrap' },
  });
  expect(run.artifacts.map(({ kind }) => kind)).toEqual(['commit', 'archive']);
  expect(await read(`${path}/diff`)).toMatchObject({
    diff: expect.stringContaining('+eight'),
    is_cut: false,
    files: [{ path: 'a.txt', added: 1, removed: 0 }],
  });
  expect(await read(`${path}/verification`)).toMatchObject({
    status: 'passed',
    results: [{ output: expect.stringContaining('fine'), failure: null }],
  });
  const first = await operator.get(`${path}/events?limit=1`);
  expect([...first.data, ...(await read(`${path}/events?cursor=${first.next_cursor}`))]).toEqual(
    await read(`${path}/events`),
  );
  expect(request.check.detailsUrl).toBe(`http://lathe.example/runs/${id}`);
  expect(request.body).toContain('approved by the API token `desk`');

  for (const [query, count] of [
    [`intent_id=${request.id}`, 1],
    [`intent_id=${request.id}&status=failed`, 0],
    [`status=succeeded&sprite_name=${run.sprite_name}`, 1],
    ['status=running', 0],
    ['sprite_name=other', 0],
  ])
    expect([query, (await read(`/api/runs?${query}`)).length]).toEqual([query, count]);

  await pr.pull.merge('maintainer');
  await (await stage.pullRequest()).pull.close('writer');
  await stage.idle();
  const { totals, days, queue } = await read('/api/overview?days=3');
  expect(run.receipt.cost_usd).toBeGreaterThan(0);
  expect(totals).toEqual({
    spend_usd: expect.closeTo(run.receipt.cost_usd, 6),
    succeeded: 1,
    failed: 0,
    canceled: 0,
    merged: 1,
    closed: 0,
    success_rate: 1,
    merge_rate: 1,
  });
  expect([days.length, queue.running]).toEqual([3, 0]);
});

test('a question is answered, and the held patch that follows needs an admin', async () => {
  const pr = await stage.pullRequest();
  const asks = result({ status: 'needs_input', question: 'Who owns it?', choices: ['writer', 'nobody'] });
  const request = await pr.run(
    `if grep -q '^You asked' "$HOME/prompt"; then echo '* @writer' > CODEOWNERS; else ${asks}; fi`,
    { more: [ANSWER] },
  );
  const [run] = await read('/api/runs?status=blocked_waiting_for_user');
  expect(run).toMatchObject({
    intent_id: request.id,
    question: { prompt: 'Who owns it?', choices: ['writer', 'nobody'] },
  });
  const answer = (body) => operator.post(`/api/runs/${run.id}/answer`, body);
  expect(await answer({ question_id: 'question-2', selected_choice: 'someone' })).toMatchObject({
    code: 'INVALID_STATE',
  });
  expect(await answer({})).toMatchObject({ status: 422, code: 'MISSING_FIELD' });
  expect(await answer({ selected_choice: 'someone' })).toMatchObject({ status: 422, code: 'INVALID_FIELD' });
  expect(
    (await answer({ selected_choice: 'writer', free_text: 'All of it.', answered_by: 'night-shift' })).data,
  ).toMatchObject({ status: 'running', question: null });
  expect(await answer({ free_text: 'Again' })).toMatchObject({
    status: 422,
    code: 'INVALID_STATE_TRANSITION',
  });
  await stage.idle();
  expect(stage.model.requests.at(-1).text).toContain('writer\n\nAll of it.');

  const task = await read(`/api/intents/${request.id}`);
  expect(task).toMatchObject({
    state: 'blocked',
    blocked_reason: 'It changes a protected path: CODEOWNERS',
    actions: ['cancel'],
  });
  const gate = await read(`/api/intents/${task.metadata.publish_intent_id}`);
  expect(gate).toMatchObject({
    type: 'publish',
    classification: 'dangerous',
    diff: expect.stringContaining('+* @writer'),
    holds: [{ paths: ['CODEOWNERS'] }],
  });
  expect((await order(task, 'approve', {}, stage.api)).error).toContain(gate.id);
  expect(await order(gate, 'approve')).toMatchObject({ status: 403, code: 'FORBIDDEN' });
  await order(gate, 'approve', {}, stage.api);
  await stage.idle();
  expect(await pr.text('CODEOWNERS')).toBe('* @writer\n');
  expect(pr.lathesComments.length).toBe(1);
});

test('an approval by token holds only for what was frozen, and only while GitHub can say so', async () => {
  const pr = await stage.pullRequest();
  const request = await pr.ask(shell('echo x > x.txt'));
  await stage.idle();
  stage.github.failNext({ method: 'GET', path: /\/pulls\/1$/, status: 502 });
  expect(await order(request, 'approve')).toMatchObject({ status: 502, code: 'UPSTREAM_API_ERROR' });
  // Without a webhook, as when one is lost.
  await pr.repository.git('update-ref', 'refs/heads/feature', 'refs/heads/main');
  expect(await order(request, 'approve')).toMatchObject({
    status: 422,
    code: 'INVALID_STATE',
    error: expect.stringContaining('someone pushed'),
  });

  const again = (await order(request, 'retry')).data;
  expect(again).toMatchObject({ state: 'awaiting_approval', source: { type: 'operator', id: 'desk' } });
  expect(await order(request, 'retry')).toMatchObject({
    code: 'INVALID_STATE',
    error: expect.stringContaining(again.id),
  });
  await order(again, 'reject', { reason: 'Between us' });
  await stage.idle();
  expect(pr.requests[1].body).toContain('Rejected by the API token `desk`.');
  expect(pr.requests.map(({ title }) => title)).toEqual(['Canceled', 'Rejected']);
  expect([pr.lathesComments.length, stage.model.requests.length]).toEqual([2, 0]);
});

test('a token that is revoked during the run stops the push', async () => {
  const leaving = stage.api.as(await createToken(stage, 'leaving', 'operator'));
  const pr = await stage.pullRequest();
  stage.model.script([{ ...ANSWER, before: () => revokeToken(stage, 'leaving') }]);
  const request = await pr.ask(shell('echo x > x.txt'));
  await order(request, 'approve', {}, leaving);
  await stage.idle();
  expect(await pr.text('x.txt')).toBeUndefined();
  expect((await read(`/api/runs?intent_id=${request.id}`))[0]).toMatchObject({
    status: 'failed',
    error: expect.stringContaining('the token leaving was revoked'),
    apply_command: request.applyCommand ?? 'a command',
  });
});

test('the images of a frozen input can be looked at', async () => {
  const repository = await stage.repository();
  const issue = await stage.issue({ repository, body: `![](${repository.attach(GIF)})` });
  const { id } = await issue.ask('/lathe process');
  const [path] = (await read(`/api/intents/${id}`)).input.images;
  const response = await fetch(operator.origin + path, {
    headers: { authorization: `Bearer ${operator.token}` },
  });
  expect([response.headers.get('content-type'), Buffer.from(await response.arrayBuffer())]).toEqual([
    'image/gif',
    GIF,
  ]);
  expect(await operator.get(`/api/intents/${id}/images/constructor`)).toMatchObject({
    status: 404,
    code: 'NOT_FOUND',
  });
});
