import { expect, onTestFinished, test } from 'vitest';
import { shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const HELD = 'The patch is waiting for approval';
const PUSHED = 'Pushed, not verified';
/** No second run could write the same. */
const OWNERS = 'echo "* @writer $(date +%N)" > CODEOWNERS';
const WORKFLOW = 'mkdir -p .github/workflows; echo on: push > .github/workflows/ci.yml';

const diffIn = (page) => /^(`{3,})diff\n([\s\S]*?)\n+\1$/m.exec(page)[2];

async function press(request, button, login = undefined) {
  await request.press(button, login);
  await stage.idle();
}

test("a maintainer's approval pushes exactly the diff that was shown, with no second agent", async () => {
  const pr = await stage.pullRequest();
  const request = await pr.run(`${OWNERS}; echo more >> a.txt`);
  const { gate } = request;
  const shown = diffIn(gate.check.text);
  expect(diffIn(request.body)).toBe(shown);

  await press(gate, 'approve');
  expect((await pr.repository.git('diff', 'feature^', 'feature')).trimEnd()).toBe(shown);
  expect([request.title, stage.model.requests.length, pr.lathesComments.length]).toEqual([PUSHED, 1, 1]);
  const done = { headSha: await pr.pull.headSha(), conclusion: 'success' };
  expect([request.check, gate.check]).toMatchObject([done, done]);
  expect(await pr.repository.git('log', '-1', 'feature')).toContain('Patch-approved-by: maintainer');
  const { summary, files } = await request.archive();
  expect(summary).toMatchObject({ outcome: { kind: 'pushed' }, patch_approver: 'maintainer' });
  expect(files).toContain('patches/export.diff');
});

test("a dangerous patch takes neither a writer's word, nor a review, nor an approval that does not name it", async () => {
  const pr = await stage.pullRequest({ repository: { policy: 'approval: { controlled: auto }' } });
  const request = await pr.carryOut(`/lathe process --yes\n\`\`\`sh\n${OWNERS}\n\`\`\``);
  const { id } = request.gate;
  expect(await pr.say('writer', `/lathe approve ${id}`)).toContain('needs a maintainer or an admin');
  expect(await pr.say('maintainer', '/lathe approve')).toContain(
    `approve it by name: \`/lathe approve ${id}\``,
  );
  stage.github.tick();
  await pr.pull.review('maintainer', { state: 'approved' });
  await stage.idle();
  expect([request.title, await pr.text('CODEOWNERS')]).toEqual([HELD, undefined]);

  await pr.carryOut(`/lathe approve ${id}`, { login: 'maintainer', script: [] });
  expect(request.title).toBe(PUSHED);
  const entry = (await stage.audit())
    .map(JSON.parse)
    .find(({ intent, detail }) => intent === id && detail.to === 'approved');
  expect(entry.detail).toMatchObject({ level: 'dangerous', payload: { taskId: request.id } });
});

test.each(['--yes', ''])(
  'publish: always holds every patch, for any writer to approve (%s)',
  async (flag) => {
    const pr = await stage.pullRequest({
      repository: { policy: 'approval: { publish: always, controlled: auto }' },
    });
    const request = await pr.carryOut(`/lathe process ${flag}\n\`\`\`sh\necho new > new\n\`\`\``);
    expect([request.title, await pr.text('new')]).toEqual([HELD, undefined]);
    await press(request.gate, 'approve', 'writer');
    expect(await pr.text('new')).toBe('new\n');
  },
);

test('a rejected patch reaches neither the branch nor the archive', async () => {
  const pr = await stage.pullRequest();
  const request = await pr.run(OWNERS);
  const { gate } = request;
  await press(gate, 'reject');
  await press(gate, 'approve');
  expect([request.title, request.check.conclusion, gate.check.conclusion]).toEqual([
    'The patch was rejected',
    'failure',
    'failure',
  ]);
  expect(await pr.repository.git('cat-file', '--batch-all-objects', '--batch')).not.toMatch(/@writer \d/);
});

test("a held patch holds up no other request, and follows Lathe's own commit", async () => {
  const pr = await stage.pullRequest();
  const held = await pr.run(OWNERS);
  expect((await pr.run('echo x > x')).title).toBe(PUSHED);
  expect(held.gate.check.headSha).toBe(await pr.pull.headSha());
  await press(held.gate, 'approve');
  expect([await pr.text('x'), await pr.text('CODEOWNERS')]).toEqual([
    'x\n',
    expect.stringContaining('@writer'),
  ]);
});

test('a patch whose file has changed under it is shown again before it is pushed', async () => {
  const policy = 'protected_paths: [a.txt]';
  const pr = await stage.pullRequest({ repository: { policy } });
  const [top, end] = [await pr.run('sed -i s/one/ONE/ a.txt'), await pr.run('sed -i s/seven/SEVEN/ a.txt')];
  await press(top.gate, 'approve');
  const stale = end.gate;
  await press(stale, 'approve');
  expect([end.title, stale.check.conclusion]).toEqual([HELD, 'cancelled']);
  await press(end.gate, 'approve');
  expect(await pr.text('a.txt')).toMatch(/^ONE\n[\s\S]*SEVEN\n$/);
});

test.each([
  ["someone's push", (pr) => pr.pull.push('writer', { later: 'x' })],
  ['expiry', () => stage.advanceClock({ hours: 72 })],
  ['a cancel', (pr) => pr.say('writer', '/lathe cancel')],
])('after %s, a retry puts the same patch before the gate, with no new agent', async (_, end) => {
  const pr = await stage.pullRequest();
  const request = await pr.run(OWNERS);
  const [line] = /^\+\* @writer \d+$/m.exec(request.body);
  await end(pr, request);
  await request.reaches('Canceled');
  await pr.say('writer', '/lathe retry');
  const again = await pr.carryOut('/lathe approve', { script: [] });
  await press(again.gate, 'approve');
  expect([`+${await pr.text('CODEOWNERS')}`, stage.model.requests.length]).toEqual([`${line}\n`, 1]);
});

test('characters that GitHub would not draw are named in the diff', async () => {
  const pr = await stage.pullRequest();
  expect((await pr.run("printf '* @a\\342\\200\\256b\\n' > CODEOWNERS")).body).toContain('+* @a<U+202E>b');
});

test('of a long patch, GitHub shows what caused the hold and lists the rest, and the dashboard has it all', async () => {
  const pr = await stage.pullRequest();
  const long = await pr.run(`${OWNERS}; seq 20000 > 0-numbers; echo local > .env; echo .env > .gitignore`);
  expect(long.body).toMatch(
    /\+\* @writer \d+\n\nNot shown here: 2 file\(s\)\n {2}\.gitignore\n {2}0-numbers\n/,
  );
  expect(long.body).toContain('read the rest of it on');
  expect((await stage.api.get(`/api/intents/${long.gate.id}`)).data.diff).toContain('\n+20000\n');
  await press(long.gate, 'approve');
  expect(await pr.text('0-numbers')).toContain('\n20000\n');

  const [run] = (await stage.api.get(`/api/runs?intent_id=${long.id}`)).data;
  expect(long.body).toContain('`.env`: git ignores it');
  expect(long.body).toContain(run.downloads[0].path);
  expect((await stage.api.get(run.downloads[0].path)).text).toMatch(/\.env\0.*\0local\n/s);
  expect((await stage.api.get(`/api/runs/${run.id}/downloads/patch.diff`)).status).toBe(404);
});

test('if what caused the hold is too long for GitHub, only the dashboard can approve it', async () => {
  const pr = await stage.pullRequest();
  const request = await pr.run('seq 20000 > CODEOWNERS');
  const { publish_intent_id: gate } = (await stage.api.get(`/api/intents/${request.id}`)).data.metadata;
  expect(pr.pull.checkRuns.findLast(({ externalId }) => externalId === gate).offered).toEqual(['reject']);
  expect(await pr.say('maintainer', `/lathe approve ${gate}`)).toContain('approved on the dashboard');
  await stage.api.post(`/api/intents/${gate}/approve`, { actor: 'maintainer' });
  await request.reaches('Pushed');
  expect(await pr.text('CODEOWNERS')).toContain('\n20000\n');
});

test('without the workflows permission, Lathe says so beforehand, tries no push, and hands the patch over', async () => {
  const pr = await stage.pullRequest();
  const head = await pr.pull.headSha();
  const request = await pr.run(WORKFLOW);
  expect(request.checks[0].summary).toContain('The App may not push workflow files');
  expect(request.body).toContain('lacks the `workflows` permission');
  expect(await pr.pull.headSha()).toBe(head);
  expect(await (await pr.checkout())(`${request.applyCommand}; cat .github/workflows/ci.yml`)).toBe(
    'on: push',
  );
});

test('with that permission, a patch to a workflow goes through the gate', async () => {
  stage.github.app.permissions.workflows = 'write';
  onTestFinished(() => delete stage.github.app.permissions.workflows);
  const pr = await stage.pullRequest({ repository: { owner: 'trusting' } });
  const request = await pr.run(WORKFLOW);
  expect(request.checks[0].summary).not.toContain('workflow files');
  await press(request.gate, 'approve');
  expect(await pr.text('.github/workflows/ci.yml')).toBe('on: push\n');
});

test('a NUL byte hides no file from the approver', async () => {
  const pr = await stage.pullRequest();
  expect((await pr.run(String.raw`printf '* @unseen\n# \0\n' > CODEOWNERS`)).body).toContain(
    '+* @unseen\n+# <U+0000>',
  );
});

test("a patch outlasts two canceled requests, and fix-ci's needs no check that still fails", async () => {
  const pr = await stage.pullRequest();
  pr.repository.addForeignCheck({ sha: await pr.pull.headSha(), name: 'owners', conclusion: 'failure' });
  const request = await pr.carryOut(shell(OWNERS, '--yes', 'fix-ci'));
  expect(await pr.say('maintainer', `/lathe approve ${request.id}`)).toContain('approve it by name');
  for (const later of ['one', 'two']) {
    await pr.replyTo(() => pr.pull.push('writer', { later }));
    await pr.say('writer', '/lathe retry');
  }
  const again = await pr.carryOut('/lathe approve', { script: [] });
  expect(diffIn(again.body)).toContain('+* @writer');
});

test('a retried undo reverts the commit that it names, and a bare retry means what ended last', async () => {
  const pr = await stage.pullRequest();
  await press((await pr.run(OWNERS)).gate, 'approve');
  const undo = await pr.carryOut('/lathe undo --yes', { script: [] });
  await pr.run('echo x > x');
  await pr.say('writer', `/lathe cancel ${undo.id}`);
  await pr.say('writer', '/lathe retry');
  await pr.carryOut('/lathe approve', { script: [] });
  expect([await pr.text('x'), await pr.text('CODEOWNERS')]).toEqual([undefined, expect.any(String)]);
});

test('an approved patch that waits for a worker says so, and does not expire', async () => {
  const pr = await stage.pullRequest();
  const held = await pr.run(OWNERS);
  let title = '';
  const meanwhile = async () => {
    await pr.replyTo(() => held.gate.press('approve'));
    stage.advanceClock({ hours: 72 });
    title = held.title;
  };
  await pr.run('echo x > x', { meanwhile });
  expect([title, held.title]).toEqual(['Approved, waiting for a worker', PUSHED]);
});
