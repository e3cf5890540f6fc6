import { describe, expect, test } from 'vitest';
import { shell } from '../scenarios/support/conversation.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage({ LATHE_CONCURRENCY: '1' });
const PUSHED = 'Pushed, not verified';

describe('undo', () => {
  const undo = (conversation) => conversation.carryOut('/lathe undo --yes', { script: [] });

  test('goes past a commit that a person has reverted', async () => {
    const pr = await stage.pullRequest();
    await pr.run('echo first > first');
    await pr.run('echo second > feature.txt');
    await pr.pull.push('writer', { 'feature.txt': 'feature\n' });
    expect((await undo(pr)).body).toContain('is no longer on the branch');
    await undo(pr);
    expect(await pr.text('first')).toBeUndefined();
  });

  test('pushes nothing over a line that someone has changed since', async () => {
    const pr = await stage.pullRequest();
    await pr.run('sed -i s/one/ONE/ a.txt');
    const head = await pr.pull.push('writer', { 'a.txt': 'uno\n' });
    expect((await undo(pr)).body).toContain('conflicts');
    expect(await pr.pull.headSha()).toBe(head);
  });

  test("on the pull request that an issue led to, takes back the issue's commit", async () => {
    const issue = await stage.issue();
    await issue.carryOut(shell('echo bad > bad', '--yes'));
    const pr = issue.pullRequest;
    expect((await undo(pr)).title).toBe(PUSHED);
    expect(await pr.text('bad')).toBeUndefined();
    expect(await issue.say('writer', '/lathe undo')).toContain('left to undo');
  });
});
