import { expect, test } from 'vitest';
import { sharedStage } from '../../scenarios/support/stage.ts';
import { lintErrors } from '../../wording/commitlint.ts';
import { CI_LOG, FILES, FIXED, MERGED, ON_MAIN, REVIEWED, STEERED, writing } from './shop.ts';
import { Transcript } from './transcript.ts';

const stage = sharedStage();

const WHY = 'Each line was rounded before the sum was taken, so long invoices lost cents.';
const described = (changelog) =>
  `## What and why\n\n${WHY} \`total\` now rounds once, at the end.\n\n## Checklist\n\n- [x] Tests\n- [${changelog}] Changelog`;
const TITLE = 'fix(invoice): round the total once';
const done = (result) => ({ finish: { status: 'done', ...result } });

async function fromIssue(repository, transcript) {
  const title = '[BUG] totals are wrong on the invoice page???';
  const issue = await stage.issue({ repository, title, body: 'Long invoices are off by a few cents.' });
  stage.model.script([
    { expect: ['off by a few cents', 'Prices are in dollars.', '## What and why'], shell: writing(FIXED) },
    done({
      summary: 'The total is now rounded once, in invoice.js:3. I added a test with two half cents.',
      commit_message: `${TITLE}\n\n${WHY}`,
      title: TITLE,
      description: described(' '),
    }),
  ]);
  await issue.subject.label('writer', 'lathe');
  await stage.idle();
  const [request] = issue.requests;
  await issue.say('maintainer', '/lathe approve');
  await stage.idle();

  const pr = issue.pullRequest;
  transcript.add('## From an issue to a pull request');
  transcript.add(`Someone files "${title}". A writer labels it \`lathe\`, and a maintainer approves.`);
  transcript.show('Lathe, on the issue', request.body);
  transcript.show(`The pull request, "${pr.pull.title}"`, pr.pull.body);
  return { issue, pr };
}

async function throughReview(pr, transcript) {
  const { pull, repository } = pr;
  const thread = (line, body) => pull.commentInline('maintainer', { path: 'invoice.js', line, body });
  const remarks = ['`s` says nothing. Give it a name?', 'Why not `toFixed(2)`?'];
  const threads = [await thread(2, remarks[0]), await thread(3, remarks[1])];
  await pull.review('maintainer', { state: 'changes_requested' });
  const job = { workflow: 'CI', name: 'changelog', conclusion: 'failure', failedStep: 'Check' };
  await repository.addJob({ ...job, sha: await pull.headSha(), log: CI_LOG });

  const ask = '/lathe please address the review, and get CI green';
  const steer = '/lathe steer Add a test for an empty invoice too.';
  stage.model.script([
    { expect: [...remarks, 'CHANGELOG.md has no entry'], shell: writing(REVIEWED) },
    { ...done({ summary: 'Renamed, and in the changelog.' }), before: () => pr.say('writer', steer) },
    { expect: ['Add a test for an empty invoice too.'], shell: writing(STEERED) },
    done({
      summary: 'I renamed the sum, added the changelog entry that CI asks for, and tested an empty invoice.',
      commit_message:
        'refactor(invoice): name the exact sum\n\nAlso test an empty invoice, and add the changelog entry.',
      title: TITLE,
      description: described('x'),
      replies: [
        {
          thread: threads[0].id,
          reply: 'It is now `exact`, since it is the sum before rounding.',
          changed: true,
        },
        {
          thread: threads[1].id,
          reply: '`toFixed` gives a string, and callers add totals up.',
          changed: false,
        },
      ],
    }),
  ]);
  const request = await pr.ask(ask);
  await request.press('approve');
  await stage.idle();

  transcript.add('## A review, red CI and a steer');
  transcript.add('The maintainer asks for changes in two threads, and the job `changelog` fails.');
  transcript.show('The writer', ask);
  transcript.show('The writer again, after the approval, while the agent works', steer);
  transcript.show('Lathe', request.body);
  for (const [i, { id }] of threads.entries()) {
    const [reply, ...more] = pull.inlineComments.filter(({ inReplyTo }) => inReplyTo === id);
    expect(more).toEqual([]);
    transcript.show(`Lathe, under "${remarks[i]}"`, reply.body);
  }
  expect(pull.body).toContain('- [x] Changelog');
  transcript.add('The description now has its changelog box ticked.');
}

async function throughConflict(pr, transcript) {
  const message = 'feat(invoice): take quantities';
  await pr.repository.push({ by: 'maintainer', branch: 'main', files: ON_MAIN, message });
  stage.model.script([
    { shell: 'git status --short; cat invoice.js' },
    { expect: ['UU invoice.js', '<<<<<<<'], shell: `${writing(MERGED)}\ngit add invoice.js` },
    done({ summary: 'Both sides changed the sum. It now takes quantities, and is still rounded once.' }),
  ]);
  const request = await pr.ask('/lathe update');
  await request.press('approve');
  await stage.idle();

  transcript.add('## A conflict');
  transcript.add(
    'Meanwhile `main` has changed the same line. The writer comments `/lathe update`, and it is approved.',
  );
  transcript.show('Lathe', request.body);
  transcript.show('Its check shows only what git could not merge', request.check.text);
}

test.each(['claude-p-stream', 'codex-exec'])(
  "%s sees a pull request from an issue to its merge, as the manual's example shows",
  { timeout: 240_000 },
  async (runner) => {
    const repository = await stage.repository({ files: { 'README.md': '# Shop\n' } });
    const files = { ...FILES, '.github/lathe.yml': `runner: ${runner}\n` };
    await repository.push({ by: 'maintainer', branch: 'main', files, message: 'feat: add invoices' });
    const transcript = new Transcript();
    transcript.add(
      '# A pull request, from start to end',
      "This is the transcript of a test, `test/matrix/whole-life/`, which plays it with each of Claude Code and Codex. GitHub is simulated, and the agent's words and edits come from a scripted model. The rest is what Lathe wrote, without its links and its lines on cost and time. Commits are numbered in place of their hashes.",
    );

    const { pr } = await fromIssue(repository, transcript);
    await throughReview(pr, transcript);
    await throughConflict(pr, transcript);

    const range = `main..${pr.pull.headBranch}`;
    const messages = (await repository.git('log', '-z', '--format=%B', range)).split('\0').filter(Boolean);
    expect(await Promise.all(messages.map((message) => lintErrors(message, { strict: true })))).toEqual([
      [],
      [],
      [],
    ]);
    const log = await repository.git(
      'log',
      '--reverse',
      '--topo-order',
      '--format=commit %h%n%n%w(0,4,4)%B',
      range,
    );
    transcript.add('## The history', `\`\`\`text\n${log.trim().replace(/ +$/gm, '')}\n\`\`\``);

    await pr.pull.review('maintainer', { state: 'approved' });
    await stage.idle();
    expect(pr.pull.checkRuns.findLast(({ name }) => name.includes('independent')).conclusion).toBe('success');
    await pr.pull.merge('maintainer');
    await stage.idle();
    expect((await repository.read('main', 'invoice.js')).toString()).toBe(MERGED['invoice.js']);
    transcript.add('The maintainer, who did not ask for the work, approves and merges.');
    await expect(String(transcript)).toMatchFileSnapshot('../../../docs/using/example.md');
  },
);
