import { expect, test } from 'vitest';
import { ADMIN_TOKEN } from '../scenarios/support/api.ts';
import { sharedStage } from '../scenarios/support/stage.ts';
import { createToken, revokeToken } from '../scenarios/support/tokens.ts';
import { card, follow, hasLostFocus, inspect, logIn, press, sees, sharedBrowser } from './browser.ts';

const SLOW = { timeout: 400_000 };

const stage = sharedStage();
const openWindow = sharedBrowser(stage);

test('a stranger gets the login page and its assets, and nothing else', async () => {
  const stranger = stage.api.as('');
  const { status, headers } = await stranger.get('/runs/run_1?a=b');
  expect([status, headers.get('location')]).toEqual([302, '/login?next=%2Fruns%2Frun_1%3Fa%3Db']);

  const login = await stranger.get('/login');
  expect(login.headers.get('cache-control')).toBe('no-store');
  expect(login.headers.get('content-security-policy')).toContain("require-trusted-types-for 'script'");
  const script = await stranger.get(/src="(.*?)"/.exec(login.text)[1]);
  expect(script.headers.get('cache-control')).toBe('public, max-age=31536000, immutable');
  for (const path of ['/assets/gone.js', '/assets/..%2F.bundled.json', '/index.html'])
    expect((await stranger.get(path)).status, path).toBe(404);
});

test('logging in and out, by keyboard, in either theme', SLOW, async () => {
  // A read may be under way as the login ends.
  const page = await openWindow(/run_unknown .* 404| 401/);
  const { keyboard } = page;
  const focused = () => page.evaluate(() => document.activeElement.id || document.activeElement.textContent);
  await page.goto('/login?next=//elsewhere.example/runs#token=wrong');
  await sees(page.getByRole('alert'), 'The token is wrong');
  expect(page.url()).not.toContain('#');
  await inspect(page, 'the login page');
  await keyboard.type(ADMIN_TOKEN);
  await keyboard.press('Enter');
  await sees(page, 'No runs yet');
  expect(page.url()).toBe(`${stage.api.origin}/`);
  expect(await page.evaluate(() => document.cookie + JSON.stringify(localStorage))).toBe(
    '{"lathe-theme":"system"}',
  );
  await inspect(page, 'an empty overview');

  await page.goto('/runs/run_unknown');
  await sees(page, 'Not found');
  for (const key of ['Tab', 'Tab', 'Tab', 'Enter']) await keyboard.press(key);
  await sees(page, 'Nothing waits for approval');
  expect([await page.title(), await focused()]).toEqual(['Approvals · Lathe', 'main']);

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await press(page, 'Dark theme');
  await page.reload();
  await sees(page, 'Nothing waits for approval');
  expect(await background()).not.toBe(light);
  await keyboard.press('Tab');
  expect(await focused()).toBe('Skip to content');
  await keyboard.press('Enter');
  expect(await focused()).toBe('main');

  await press(page, 'Log out');
  await page.waitForURL('/login?next=%2Fapprovals');
});

test("a Sprite's life, with its terminal, which a viewer can only read", SLOW, async () => {
  const [page, watcher] = [await openWindow(/exec .* 422/), await openWindow(/ 401|api\/events/)];
  const repository = await stage.repository();
  await logIn(page, await createToken(stage, 'steering', 'operator'), '/sprites');
  await press(page, 'New Sprite');
  await page.getByLabel('Name').fill('bench');
  await page.getByLabel('Repository').fill(`acme/${repository.name}`);
  await press(page, 'Create');
  await press(page, 'Wake');
  await sees(page, /^Warm$/);

  const screen = page.getByRole('log', { name: 'Terminal output' });
  async function enter(label, line) {
    await page.getByRole('textbox', { name: label, exact: true }).fill(line);
    await page.keyboard.press('Enter');
  }
  const prompt = page.getByRole('textbox', { name: 'Command', exact: true });
  const tooLong = 'x'.repeat(9000);
  await enter('Command', tooLong);
  await card(page, 'Terminal').getByRole('alert').waitFor();
  expect(await prompt.inputValue()).toBe(tooLong);
  await enter('Command', 'cat README.md; read name; echo "<b>$name</b>" >&2; cat; exit 3');
  await sees(screen, '# Project');
  await page.reload();
  await sees(screen, '# Project');
  await enter('Input for the running command', 'writer');
  await sees(screen, '<b>writer</b>');
  await press(page, 'End input');
  await sees(screen, 'Exit code 3');
  await prompt.waitFor();
  await page.keyboard.type('half');
  for (const key of ['ArrowDown', 'ArrowUp']) await page.keyboard.press(key);
  expect(await prompt.inputValue()).toContain('cat README.md');
  await page.keyboard.press('ArrowDown');
  expect(await prompt.inputValue()).toBe('half');
  await enter('Command', 'echo $((6 * 7)); sleep 600');
  await sees(screen, /^42/);
  await press(page, 'Stop');
  await prompt.waitFor();
  expect([await prompt.inputValue(), await hasLostFocus(page)]).toEqual(['', false]);

  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.evaluate(() => navigator.clipboard.writeText('echo one\r\necho two\u200B\n'));
  await prompt.press('ControlOrMeta+V');
  await sees(page, '2 lines');
  await sees(card(page, 'Terminal').locator('form'), 'echo twoU+200B');
  await prompt.press('ArrowUp');
  await inspect(page, 'pasted lines');
  await prompt.press('Enter');
  await sees(screen, 'Exit code 0');
  expect(await screen.locator('pre').last().textContent()).toBe('one\ntwoU+200B\n');
  await sees(page, 'Reserved for the terminal');

  await press(page, 'Set a tag');
  await page.getByLabel('Name').fill('team');
  await enter('Value', 'tools');
  await sees(card(page, 'Tags'), 'team: tools');
  await inspect(page, 'a Sprite');
  await press(page, 'Remove the tag team');
  await page.getByText('team: tools').waitFor({ state: 'detached' });

  await logIn(watcher, await createToken(stage, 'watching', 'viewer'), '/sprites/bench');
  await sees(watcher, 'Running a command needs the role operator');
  await sees(watcher, 'Earlier commands (3)');
  expect(
    await watcher.getByRole('main').locator('button, input, textarea').filter({ visible: true }).count(),
  ).toBe(0);
  await watcher.getByText('Earlier commands').click();
  await watcher.getByRole('button', { name: 'cat README.md' }).click();
  await sees(watcher, '<b>writer</b>');
  await revokeToken(stage, 'watching');
  await watcher.waitForURL('/login?next=%2Fsprites%2Fbench');

  await page.getByLabel('Instructions').fill('Tidy the README');
  await press(page, 'Propose task');
  await sees(card(page, 'Frozen input'), 'Tidy the README');
  await press(page, 'Reject');
  await press(page, 'Reject it');
  const rejected = page.url();
  await press(page, 'Retry');
  await page.getByRole('button', { name: 'Approve' }).waitFor();
  expect(page.url()).not.toBe(rejected);
  await follow(page.getByRole('navigation'), 'Sprites');
  await press(page, 'Reconcile all');
  await page.getByText('Reconciling.').waitFor({ state: 'attached' });
  await inspect(page, 'the Sprites');
  await follow(page, 'bench');
  await press(page, 'Sleep');
  await sees(page, /^Cold$/);
  await press(page, 'Delete');
  await press(page, 'Ask to delete');
  await sees(page, 'A dangerous request needs an admin');
});

test('a page says when Lathe is out of reach, and catches up with what it missed', SLOW, async () => {
  const page = await openWindow(/net::ERR_| 503/);
  await logIn(page, ADMIN_TOKEN, '/intents');
  await stage.lathe.stop();
  await sees(page, 'Lathe is out of reach');
  await follow(page, 'Audit');
  await sees(page.getByRole('alert'), 'Lathe did not answer');

  await stage.serve([], { PORT: new URL(stage.api.origin).port });
  await sees(page, /^Live$/);
  await page.getByRole('alert').waitFor({ state: 'detached' });
});
