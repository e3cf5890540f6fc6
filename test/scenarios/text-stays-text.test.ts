import { expect, test } from 'vitest';
import { expectInert, TRICKS } from '../rules/inert.ts';
import { result, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();

test("hidden text, strangers and bots don't reach the agent, and the approver is told so", async () => {
  const tagged = [...'HIDDEN'].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join('');
  const body = `Shown.<!-- HIDDEN -->${tagged} ![HIDDEN](x) <b title="HIDDEN">b</b>\n\n[x]: # (HIDDEN)`;
  const issue = await stage.issue({ repository: { private: false }, title: `Ti\u200btle${tagged}`, body });
  await issue.subject.comment('stranger', 'STRANGER');
  await issue.subject.comment('other[bot]', 'STRANGER');
  await issue.subject.comment('reporter', 'From the author. <!-- HIDDEN -->');
  await issue.subject.comment('maintainer', 'From a maintainer.');
  const { id } = await issue.subject.comment('reporter', 'Harmless.');
  stage.github.tick();
  const release = stage.github.holdDeliveries();
  await issue.subject.comment('writer', shell('true'));
  await issue.subject.editComment('reporter', id, 'LATE');
  await release();
  await stage.idle();
  expect(issue.requests[0].body).toMatch(
    /Left out:\n\n- 1 comment.*\n- 1 comment.*bots.*other.*\n- 1 text.*after the request\n- text that GitHub does not show/,
  );

  await issue.carryOut('/lathe approve');
  const [{ text }] = stage.model.requests;
  expect(text).toMatch(/Title\n\nShown\.[\s\S]*From the author\.[\s\S]*From a maintainer\./);
  expect(text).not.toMatch(/HIDDEN|STRANGER|LATE|\p{Default_Ignorable_Code_Point}/u);
});

test("an agent's words act nowhere: in a result, a pull request or a review", async () => {
  const issue = await stage.issue({ title: 'Fixes #7 for @octocat' });
  await issue.carryOut(shell(`echo x > x; ${result({ summary: TRICKS })}`, '--yes'));
  const pr = issue.pullRequest;
  const finding = { severity: 'nit', title: TRICKS, detail: TRICKS, suggestion: TRICKS };
  await pr.carryOut(
    shell(result({ summary: TRICKS, findings: [finding, { ...finding, path: 'x', line: 1 }] }), '', 'review'),
  );

  const written = [...issue.lathesComments, ...pr.lathesComments, ...pr.pull.reviews, pr.pull].map(
    ({ body }) => body,
  );
  expect(written.filter((body) => body.includes('octocat'))).toHaveLength(4);
  for (const text of [...written, ...pr.pull.checkRuns.map(({ summary }) => summary)]) expectInert(text);
  expect(pr.pull.title).toBe('Resolve "Fixes issue #7 for `@octocat`"');
  expect(pr.requests.map(({ title }) => title)).toEqual(['Reviewed']);
});

test("the longest texts in wide characters fit GitHub's limits, and what has no room goes into files", async () => {
  const issue = await stage.issue({
    body: '語'.repeat(60_000),
    repository: { policy: 'approval: { publish: always }' },
  });
  for (let n = 0; n < 20; n++) await issue.subject.comment('maintainer', `${n} ${'`語'.repeat(5000)}`);
  const script = `for n in $(seq 200); do echo 語 > "$n-$(printf '語%.0s' $(seq 5))"; done; yes '*語_' | head -20000`;
  const request = await issue.ask(`${shell(script)}\n${'語'.repeat(6000)}`);
  expect(request.body).toMatch(/180 kB, in `.lathe\/context\/description.md`\n.*401 kB, in .*discussion.md/);
  await issue.carryOut('/lathe approve');
  expect(request.title).toBe('The patch is waiting for approval');
  await issue.carryOut(`/lathe approve ${request.gate.id}`, { script: [] });
  expect(request.body).toContain('[pull request #2]');
});
