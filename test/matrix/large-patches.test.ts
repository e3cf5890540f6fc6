import { expect, test } from 'vitest';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage();

test('a held patch with a lockfile of 8 MB is approved on GitHub, which shows why it is held', async () => {
  const pr = await stage.pullRequest();
  const request = await pr.run(
    'seq -f "package-%.0f@1.0.0 resolved" 300000 > big.lock; echo "* @writer" > CODEOWNERS',
  );
  expect(request.gate.check.text).toMatch(/\+\* @writer\n\nNot shown here: 1 file\(s\)\n {2}big\.lock\n/);
  const { diff } = (await stage.api.get(`/api/intents/${request.gate.id}`)).data;
  expect(diff.includes('\n+package-300000@1.0.0 resolved')).toBe(true);
  await request.gate.press('approve');
  await stage.idle();
  expect(request.title).toBe('Pushed, not verified');
  expect((await pr.text('big.lock')).length).toBeGreaterThan(8_000_000);
});
