import { expect, test } from 'vitest';
import { fixtureFiles, INSTRUCTIONS, MODEL_SCRIPT } from '../../app/cli/demo/script.ts';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { ADMIN_TOKEN } from '../scenarios/support/api.ts';
import { ANSWER, latch, result, shell } from '../scenarios/support/conversation.ts';
import { sharedStage } from '../scenarios/support/stage.ts';
import { createToken } from '../scenarios/support/tokens.ts';
import { card, follow, hasLostFocus, inspect, logIn, press, sees, sharedBrowser } from './browser.ts';

const MARKUP = '<img src=x onerror=alert(1)><script>alert(2)</script>';
const SLOW = { timeout: 400_000 };

const stage = sharedStage();
const openWindow = sharedBrowser(stage);

test('a request arrives, is approved and is followed to its diff, with no reload', SLOW, async () => {
  const page = await openWindow();
  await page.goto('/approvals');
  await page.getByLabel('API token').fill(ADMIN_TOKEN);
  await press(page, 'Log in');
  await sees(page, 'Nothing waits for approval');
  await sees(page, /^Live$/);
  let loads = 0;
  page.on('load', () => loads++);

  const repository = { files: await fixtureFiles('main') };
  const title = `${MARKUP} ${'long'.repeat(40)}`;
  const pr = await stage.pullRequest({ repository, title, files: await fixtureFiles('pull-request') });
  const [runTests, read, fix, finish] = MODEL_SCRIPT;
  const held = latch();
  stage.model.script([
    runTests,
    { ...read, shell: `${read.shell}; printf '${MARKUP} \\342\\200\\256txet\\n' | tee notes.txt` },
    { ...fix, before: () => held.opened },
    { finish: { ...finish.finish, summary: `Mended. ${MARKUP}` } },
  ]);
  await pr.ask(`/lathe process --runner claude-p-stream ${INSTRUCTIONS}`);
  await sees(card(page, 'Frozen input'), INSTRUCTIONS);
  await sees(card(page, 'What an approval covers'), await pr.pull.headSha());
  await sees(page.getByRole('navigation'), '1 waiting');
  await inspect(page, 'the inbox');

  await press(page, 'Approve');
  await page.getByRole('button', { name: 'Approve' }).waitFor({ state: 'detached' });
  expect(await hasLostFocus(page)).toBe(false);
  await follow(page, 'Open the run');
  const transcript = page.getByRole('log', { name: 'Transcript' });
  await sees(transcript, 'cat median.js');
  await sees(page, 'The agent is working');
  expect(await transcript.textContent()).not.toContain('(a, b) => a - b');
  held.open();
  await sees(transcript, '(a, b) => a - b');

  await sees(page, 'Pushed, verified');
  await sees(card(page, 'Diff'), '+  const sorted = values.toSorted((a, b) => a - b);');
  await sees(card(page, 'Diff'), `+${MARKUP} U+202Etxet`);
  await sees(card(page, 'Verification'), /^Passed$/);
  await sees(card(page, 'Receipt'), 'claude-p-stream');
  expect(await transcript.textContent()).toContain(`${MARKUP} U+202Etxet`);
  expect(await card(page, 'Summary').innerText()).toMatch(/unchecked\s+Mended. <img/);
  await inspect(page, 'a run');

  await follow(page, 'Request and timeline');
  await sees(card(page, 'Timeline'), 'Completed');
  await sees(card(page, 'Timeline'), 'token LATHE_API_TOKEN');
  await inspect(page, 'an Intent');
  for (const section of ['Intents', 'Runs', 'Audit', 'Overview']) {
    await follow(page.getByRole('navigation'), section);
    await expect.poll(() => page.title(), SLOW).toBe(`${section} · Lathe`);
    await page.getByRole('table').waitFor();
    await inspect(page, section);
  }
  await page.getByRole('img', { name: /Runs by day.*Succeeded 1/ }).waitFor();
  await press(card(page, 'Spend by day'), 'Show table');
  expect(await card(page, 'Spend by day').getByRole('row').count()).toBe(15);
  expect(loads).toBe(0);

  // An agent would take minutes to say this much.
  const [{ id }] = (await stage.api.get('/api/runs')).data;
  const lines = Array.from({ length: 2000 }, (_, index) =>
    JSON.stringify({ kind: 'message', text: `Line ${index + 1}` }),
  );
  await stage.redis((redis) =>
    redis.pipeline(lines.map((json) => ['xadd', KEYS.transcript(id), '*', 'json', json])).exec(),
  );
  await page.goto(`/runs/${id}`);
  await sees(transcript, 'Line 2000');
  expect(await transcript.getByText(/^Line \d+$/).count()).toBe(200);
  await transcript.getByRole('button', { name: 'Show earlier' }).click();
  await sees(transcript, /^Line 1601$/);
  await sees(page, "Only a run's last 2,000 events are kept");
});

test(
  'a question is answered and a long held patch approved, while a viewer can only watch',
  SLOW,
  async () => {
    const [page, watcher] = [await openWindow(), await openWindow()];
    await logIn(page, ADMIN_TOKEN, '/questions');
    await logIn(watcher, await createToken(stage, 'watcher', 'viewer'), '/questions');
    const buttons = () => watcher.getByRole('main').getByRole('button').allInnerTexts();
    await sees(page, 'No questions');

    const pr = await stage.pullRequest();
    const asks = result({
      status: 'needs_input',
      question: `Who owns ${MARKUP}?`,
      choices: ['writer', 'nobody'],
    });
    const edits = `echo '* @writer' > CODEOWNERS; seq 2000 > numbers.txt; echo 'last  ' >> numbers.txt`;
    stage.model.script([ANSWER, { ...ANSWER, expect: ['Only for now'] }]);
    await pr.ask(
      shell(`if grep -q '^## The answer' .lathe/brief.md; then ${edits}; else ${asks}; fi`, '--yes'),
    );
    await sees(watcher, `Who owns ${MARKUP}?`);
    expect(await buttons()).toEqual([]);
    await page.getByRole('radio', { name: 'writer' }).check();
    await page.getByLabel('In your own words').fill('Only for now');
    await inspect(page, 'a question');
    await press(page, 'Send answer');
    await sees(page, 'No questions');

    await follow(watcher, 'Approvals');
    await sees(watcher, 'Your token cannot approve this');
    await sees(card(watcher, 'Patch'), '+2000');
    expect(await card(watcher, 'Patch').locator('code').last().textContent()).toBe('+last  ');
    expect(await buttons()).toEqual([]);

    const [{ id }] = (await stage.api.get('/api/runs?status=blocked')).data;
    await page.goto(`/runs/${id}`);
    await page.getByRole('button', { name: /^Show more: 50\d lines not shown/ }).click();
    await sees(card(page, 'Diff'), '+2000');
    expect(await hasLostFocus(page)).toBe(false);
    await follow(page, 'Review the patch');
    await sees(card(page, 'Patch'), '+* @writer');
    await card(page, 'Patch').getByText('numbers.txt').click();
    await press(page, 'Approve');
    await inspect(page, 'a held patch');
    await press(page, 'Approve it');
    await stage.api.until(`/api/runs/${id}`, ({ status }) => status === 'succeeded');
    expect(await pr.text('CODEOWNERS')).toBe('* @writer\n');
    await sees(watcher, 'Nothing waits for approval');
    await sees(page, 'The patch no longer waits here');
    expect(await hasLostFocus(page)).toBe(false);
    expect(await page.getByText('exactly as it is shown').count()).toBe(0);
    await follow(page, 'Open the run');
    await page.waitForURL(`/runs/${id}`);
  },
);

test('a request that arrives or leaves never takes the place of the one that is open', SLOW, async () => {
  const page = await openWindow();
  const propose = async (summary) => {
    const source = { type: 'cron', id: 'nightly' };
    return (
      await stage.api.post('/api/intents', { kind: 'action', source, summary, payload: { note: MARKUP } })
    ).data;
  };
  const first = await propose(`${MARKUP} \u202Etxet ${'long'.repeat(60)}`);
  await logIn(page, ADMIN_TOKEN, '/approvals');
  const decision = page.getByRole('region', { name: 'Decision' });
  await sees(decision, `${MARKUP} U+202Etxet`);
  await sees(page, 'Warnings');

  await propose('Rotate the logs');
  await sees(page.getByRole('list', { name: 'Waiting for approval' }), 'Rotate the logs');
  await inspect(page, 'a hostile summary');
  await stage.api.post(`/api/intents/${first.id}/reject`, { actor: 'maintainer' });
  await sees(decision, 'Rejected');
  expect(await decision.getByRole('button', { name: 'Approve' }).count()).toBe(0);

  await follow(decision, 'Timeline');
  expect(await card(page, 'Timeline').getByRole('listitem').last().innerText()).toMatch(
    /maintainer\s+token LATHE_API_TOKEN/,
  );
  await inspect(page, 'a hostile title');

  await follow(page.getByRole('navigation'), 'Intents');
  await page.getByLabel('State').selectOption('Awaiting approval');
  await page.getByText('longlong').waitFor({ state: 'detached' });
  await follow(page, 'Rotate the logs');
  await press(page, 'Approve');
  await press(page, 'Cancel');
  await page.getByRole('textbox', { name: 'Reason' }).fill('Not tonight');
  await page.keyboard.press('Enter');
  await sees(card(page, 'Timeline'), 'Not tonight');
});

test('a long list shows three pages at most, and leads back to its start', SLOW, async () => {
  const page = await openWindow();
  for (let number = 1; number <= 151; number++) {
    const source = { type: 'cron', id: 'nightly' };
    await stage.api.post('/api/intents', { kind: 'action', source, summary: `Chore ${number}` });
  }
  await logIn(page, ADMIN_TOKEN, '/intents?state=awaiting_approval');
  for (const number of [101, 51, 1]) {
    await press(page, 'Show more');
    await sees(page, new RegExp(`^Chore ${number}$`));
    expect(await hasLostFocus(page)).toBe(false);
  }
  expect(await page.getByText(/^Chore \d+$/).count()).toBe(101);
  await page.setViewportSize({ width: 360, height: 740 });
  expect((await page.locator('nav .count').boundingBox()).height).toBeLessThan(24);
  await press(page, 'Back to the start of the list');
  await sees(page, 'Chore 151');
});

test(
  'an answer reaches only the question that it was typed under, and a reason only whom it was for',
  SLOW,
  async () => {
    const page = await openWindow(/answer .* 422/);
    const pr = await stage.pullRequest();
    const [first, second] = ['Keep the cache?', 'Drop the table?'].map((question) =>
      result({ status: 'needs_input', question }),
    );
    const request = await pr.run(
      `if grep -q '^## The answer' .lathe/brief.md; then ${second}; else ${first}; fi`,
    );
    const [{ id }] = (await stage.api.get(`/api/runs?intent_id=${request.id}`)).data;
    await logIn(page, ADMIN_TOKEN, '/questions');
    await page.getByLabel('Your answer').fill('Yes, by all means');

    // The page hears nothing more, as on a laptop that has slept.
    const awake = latch();
    await page.route('**/api/**', async (route) => {
      if (route.request().method() === 'GET') await awake.opened;
      await route.continue();
    });
    await pr.carryOut('/lathe answer no');
    await press(page, 'Send answer');
    await sees(page, 'not for the open question');
    awake.open();
    await sees(page, 'Drop the table?');
    await sees(page.getByRole('alert'), 'Yes, by all means');
    expect(await page.getByLabel('Your answer').inputValue()).toBe('');
    await inspect(page, 'an overtaken answer');

    expect(request.body).toContain('`/lathe answer question-2 <text>`');
    expect(await pr.say('maintainer', '/lathe answer yes')).toContain('names no question');
    expect(await pr.say('writer', '/lathe answer question-1 yes')).toContain('not for the open question');
    expect((await stage.api.post(`/api/runs/${id}/answer`, { free_text: 'yes' })).code).toBe('INVALID_STATE');

    async function end(ended, verb, reason, { isPosted }) {
      await page.goto(`/intents/${ended.id}`);
      await press(page, verb);
      await page.getByRole('textbox', { name: 'Reason' }).fill(reason);
      if (isPosted) await page.getByRole('checkbox', { name: 'post the reason on GitHub' }).check();
      await press(page, `${verb} it`);
      await sees(card(page, 'Timeline'), reason);
      await stage.idle();
      return [ended.body, JSON.stringify(ended.check)].map((shown) => shown.includes(reason));
    }
    expect(await end(request, 'Cancel', 'The customer has left', { isPosted: false })).toEqual([
      false,
      false,
    ]);
    const next = await pr.ask(shell('true'));
    expect(await end(next, 'Reject', 'Not before the release', { isPosted: true })).toEqual([true, true]);
  },
);

test('each part of the context is listed, and one that lies in a file can be read', SLOW, async () => {
  const pr = await stage.pullRequest();
  await pr.pull.comment('maintainer', `${'word '.repeat(12_000)}THE END`);
  const { id } = await pr.ask('/lathe process fix the typo');
  const page = await openWindow();
  await logIn(page, ADMIN_TOKEN, `/intents/${id}`);
  const parts = page.getByRole('list', { name: 'Parts' });
  await sees(parts, /title and description: \d+ B/);
  await inspect(page, 'the parts of a context');
  const [file] = await Promise.all([page.waitForEvent('popup'), parts.getByRole('link').click()]);
  await sees(file, 'THE END');
});
