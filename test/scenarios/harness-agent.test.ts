import { expect, test } from 'vitest';
import { ANSWER, Conversation, result, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const INSTRUCTIONS = '.lathe/harness/task/instructions.md';
const WORKFLOW = '.lathe/harness/task/workflow/bug.yaml';
const WHY = { hypothesis: 'Runs forget the changelog. Closes #1', rollback: 'If patches grow.' };

function proposalIn(repository) {
  return new Conversation(stage, repository, repository.pullRequests.at(-1));
}

test('reads the archives, and its change arrives as a pull request with its record, where process means harness', async () => {
  const pr = await stage.pullRequest();
  expect(await pr.say('writer', '/lathe harness be brief')).toContain('no harness to change yet');
  await pr.run('echo x > x');
  const head = await pr.pull.headSha();

  const request = await pr.ask('/lathe harness --runner claude-p-stream mind the changelog');
  expect(request.check).toMatchObject({
    name: 'Lathe / harness',
    headSha: head,
    conclusion: 'action_required',
  });
  const look = 'grep -h kind .lathe/runs/pr-1/*/summary.json; ls -d .lathe/runs/*/*/source a.txt';
  stage.model.script([
    {
      expect: ['hypothesis'],
      shell: `${look}; echo Mind the changelog. >> ${INSTRUCTIONS}; rm .lathe/runs/index.json; touch .lathe/harness/task/.ledger.jsonl`,
    },
    {
      expect: ['"pushed"', /source': No such/, /a\.txt': No such/],
      finish: { status: 'done', summary: 'Added a line.', ...WHY },
    },
  ]);
  await request.press('approve');
  await stage.idle();
  expect(stage.model.requests[1].text).not.toContain('Working for Lathe');
  expect([await pr.pull.headSha(), request.check.headSha, request.check.conclusion]).toEqual([
    head,
    head,
    'success',
  ]);
  expect((await pr.repository.read('lathe', INSTRUCTIONS)).toString()).not.toContain('changelog.');

  const proposal = proposalIn(pr.repository);
  expect(request.body).toContain(`pull request #${proposal.pull.number}`);
  expect(proposal.pull).toMatchObject({
    baseBranch: 'lathe',
    body: expect.stringContaining('If patches grow.'),
  });
  expect(proposal.pull.body).not.toContain('Closes #1');
  const record = `.lathe/improvements/${(await request.archive()).summary.run_id}`;
  expect(
    (await pr.repository.git('diff', '--name-only', `lathe...${proposal.pull.headBranch}`)).split('\n'),
  ).toEqual([INSTRUCTIONS, `${record}/changes.patch`, `${record}/summary.md`]);
  expect(await proposal.text(`${record}/summary.md`)).toMatch(/forget the changelog[\s\S]*If patches grow/);
  const rolledBack = await (await proposal.checkout())(
    `git apply --reverse ${record}/changes.patch; cat ${INSTRUCTIONS}`,
  );
  expect(rolledBack).not.toContain('Mind the changelog.');

  pr.repository.addRule('lathe', 'pull_request', { approvals: 1, appMayBypass: true });
  await proposal.replyTo(() => proposal.pull.review('writer', { state: 'approved' }));
  expect(proposal.pull.reviews).toMatchObject([{ state: 'dismissed' }]);

  const again = await proposal.run(`echo "$LATHE_MODE" >> ${INSTRUCTIONS}`);
  expect([again.check.name, await proposal.text(INSTRUCTIONS)]).toEqual([
    'Lathe / harness',
    expect.stringMatching(/changelog\.\nharness\n$/),
  ]);
  expect(await proposal.say('writer', '/lathe review')).toContain('runs the harness agent');

  await proposal.replyTo(() => proposal.pull.label('writer', 'lathe'));
  await proposal.pull.unlabel('maintainer', 'lathe');
  expect(await proposal.replyTo(() => proposal.pull.label('maintainer', 'lathe'))).toContain('already asked');
});

test('a harness that would not load goes back to the agent, also from an issue, and no change opens nothing', async () => {
  const issue = await stage.issue();
  await issue.carryOut('/lathe ask why?');
  expect((await issue.carryOut(shell('true', '--yes', 'harness'))).title).toBe('Nothing changed');
  expect(issue.repository.pullRequests).toEqual([]);

  const edit = `if grep -q '^## Your work did not pass' .lathe/brief.md; then sed -i 's/^version.*/version: 2/' ${WORKFLOW}
    else sed -i 's/^version.*/version: two/' ${WORKFLOW}; ${result(WHY)}; fi`;
  const request = await issue.carryOut(shell(edit, '--yes', 'harness'), {
    script: [ANSWER, { ...ANSWER, expect: [/bug\.yaml[\s\S]*version/] }],
  });
  const proposal = proposalIn(issue.repository);
  expect([request.title, await proposal.text(WORKFLOW)]).toEqual([
    'Pushed, verified',
    expect.stringContaining('version: 2'),
  ]);
  expect(proposal.pull.body).toContain('If patches grow.');
  expect(request.body).not.toContain('Edits left out');
  expect(await issue.say('writer', '/lathe undo')).toContain('left to undo');
});
