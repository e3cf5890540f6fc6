import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { findProgram } from '../../lib/util/find-program.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';

const DESK = { width: 1360, height: 900 };
const PHONE = { width: 360, height: 740 };
const HUNG_MS = 90_000;

/** Whatever the browser wants for itself, no name resolves and no proxy carries it. */
const LOOPBACK_ONLY = [
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  '--no-proxy-server',
  '--disable-background-networking',
  '--disable-component-update',
];

export async function launchBrowser() {
  const { searchPath } = parseSettings({ PATH: process.env.PATH }, process.cwd());
  const executablePath = await findProgram('chromium', searchPath);
  if (!executablePath) throw new Error('Chromium is missing. `npm test` provides it.');
  return chromium.launch({ executablePath, args: [...LOOPBACK_ONLY, '--disable-gpu'] });
}

/** One browser for a file's tests. Gives a function that opens a window with no login. */
export function sharedBrowser(stage) {
  let browser = null;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  /** The test fails on any console error or CSP violation but the `expected` ones, and on any outside request. */
  return async (expected = undefined) => {
    const { origin } = stage.api;
    const context = await browser.newContext({ baseURL: origin, viewport: DESK, reducedMotion: 'reduce' });
    context.setDefaultTimeout(HUNG_MS);
    const page = await context.newPage();
    const faults = [];
    await page.addInitScript(() => {
      addEventListener('securitypolicyviolation', (event) =>
        console.error(`CSP: ${event.violatedDirective}`),
      );
    });
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('dialog', (dialog) => faults.push(`A dialog: ${dialog.message()}`));
    page.on('request', (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()));
    page.on('console', (message) => {
      if (message.type() === 'error') faults.push(`${message.location().url} ${message.text()}`);
    });
    onTestFinished(async ({ task }) => {
      if (task.result?.state === 'fail')
        console.log(page.url(), await page.locator('body').innerText(), faults);
      await context.close();
      // The login page learns by a 401 that nobody is logged in, and the browser logs each 401.
      const isExpected = (fault) => /\/api\/login .* 401/.test(fault) || expected?.test(fault);
      expect(faults.filter((fault) => !isExpected(fault))).toEqual([]);
    });
    return page;
  };
}

export async function logIn(page, token, next = '/') {
  await page.goto(`/login?next=${encodeURIComponent(next)}#token=${token}`);
  await page.getByRole('status').getByText('Live', { exact: true }).waitFor();
}

export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
export const follow = (page, name) => page.getByRole('link', { name }).first().click();
export const sees = (within, text) => within.getByText(text).filter({ visible: true }).first().waitFor();

export const hasLostFocus = (page) => page.evaluate(() => document.activeElement === document.body);

export function card(page, name) {
  return page.locator('section').filter({ has: page.getByRole('heading', { name, exact: true }) });
}

/** Checks the page as it stands: in light on a desk, and in dark on a phone. */
export async function inspect(page, name) {
  await page.getByRole('status', { name: 'Loading' }).first().waitFor({ state: 'detached' });
  if (!(await page.evaluate(() => 'axe' in window))) await page.evaluate(axe.source);
  for (const [colorScheme, size] of [
    ['dark', PHONE],
    ['light', DESK],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    const found = await page.evaluate(async () => {
      const { violations } = await window.axe.run({ resultTypes: ['violations'], preload: false });
      const { scrollWidth, clientWidth } = document.documentElement;
      // A card clips what sticks out of it, which would hide text without any scrolling.
      const clipped = [...document.querySelectorAll('.card, .scroller')].filter(
        (box) => box.scrollWidth > box.clientWidth,
      );
      return {
        serious: violations
          .filter(({ impact }) => ['serious', 'critical'].includes(impact))
          .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
        sideways: scrollWidth - clientWidth,
        clipped: clipped.map((box) => box.textContent.slice(0, 80)),
        injected: document.querySelectorAll('main :is(script, iframe, [onerror], a[href^=javascript])')
          .length,
        reordering: /[\u202A-\u202E\u2066-\u2069]/.test(document.title + document.body.textContent),
      };
    });
    expect
      .soft(found, `${name}, ${colorScheme}`)
      .toEqual({ serious: [], sideways: 0, clipped: [], injected: 0, reordering: false });
  }
}
