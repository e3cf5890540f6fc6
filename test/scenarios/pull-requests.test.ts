import { expect, test } from 'vitest';
import { lintErrors } from '../wording/commitlint.ts';
import { ANSWER, result, shell } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();

const TEMPLATE =
  '\uFEFF## What\r\n\r\n<!-- Say what changed. -->\r\n\r\n## Checklist\r\n\r\n- [ ] Tried by hand\r\n';
const POLICY = `commits: { sign_off: true }
pull_requests: { draft: false, labels: [automated, Lathe], reviewers: ["@Maintainer", stranger] }`;
const describing = (what) => `## What\n\n${what}\n\n## Checklist\n\n- [ ] Tried by hand`;

test("an issue gets a commit and a pull request in the repository's style, which a follow-up keeps true", async () => {
  const files = {
    '.github/lathe.yml': POLICY,
    'docs/Pull_Request_Template.MD': TEMPLATE,
    'CONTRIBUTING.md': '',
  };
  const repository = await stage.repository({ files });
  await repository.push({
    by: 'writer',
    branch: 'main',
    files: { cart: '' },
    message: 'feat(cart): add coupons',
  });
  const issue = await stage.issue({ repository, title: '[BUG] totals are wrong on the invoice page???' });
  const words = {
    commit_message: `fix(invoice): round once\n\n${'Each line was rounded. '.repeat(6)}\n\nReviewed-by: A <a@example.com>`,
    title: 'fix(invoice): round the total once',
    description: describing('Rounds once.'),
  };
  const signOff = 'Signed-off-by: writer <writer@example.com>';
  const expected = ['feat(cart): add coupons', 'CONTRIBUTING.md', '<!-- Say what changed. -->'];
  const first = await issue.carryOut(`${shell(`touch total; ${result(words)}`, '--yes')}\n${signOff}`, {
    script: [{ ...ANSWER, expect: expected }],
  });

  const [author, ...lines] = (await repository.git('log', '-1', '--format=%an <%ae>%n%B', 'lathe-issue/1'))
    .trim()
    .split('\n');
  expect(await lintErrors(lines.join('\n'), { strict: true })).toEqual([]);
  expect([lines[0], ...lines.slice(-2)]).toEqual([
    'fix(invoice): round once',
    `Signed-off-by: ${author}`,
    signOff,
  ]);
  const { pull } = issue.pullRequest;
  expect(pull).toMatchObject({ title: words.title, isDraft: false, labels: ['automated', 'lathe'] });
  expect(pull.body).toContain(words.description);
  expect([pull.requestedReviewers, issue.pullRequest.requests]).toEqual([['maintainer'], []]);
  expect(first.body).toMatch(/GitHub did not ask stranger for a review.*may not write them: Reviewed-by/s);

  await pull.unlabel('writer', 'automated');
  const edit = () =>
    pull.edit('writer', {
      title: 'Rounding',
      body: pull.body.replace('[ ]', '[x]').replaceAll('\n', '\r\n'),
    });
  const later = { title: 'fix(invoice): round to even', description: describing('Rounds half to even.') };
  const second = await issue.carryOut(shell(`touch even; ${result(later)}`, '--yes'), {
    script: [{ ...ANSWER, expect: [words.title, 'Rounds once.'], before: edit }],
  });

  expect([pull.title, pull.labels]).toEqual(['Rounding', ['lathe']]);
  expect(pull.body).toContain(later.description.replace('[ ]', '[x]'));
  expect(pull.body).toContain((await pull.headSha()).slice(0, 7));
  expect(second.body).toMatch(/Someone has edited the title.*round to even/s);
});
