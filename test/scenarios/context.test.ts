import { expect, test } from 'vitest';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const TOKEN = 'ghp_Zq3kLm8Np2Rt5Vx7Ac9Df1Gh4Jk6Mn0Pq2St';

test("the requester's words add to the threads, the logs, the issue and its files, and all is listed", async () => {
  const repository = await stage.repository({ private: false, policy: 'context: { bots: [coderabbitai] }' });
  const lines = Array.from({ length: 3000 }, (_, n) => `line ${n}`);
  const crashLog = repository.attach(Buffer.from([`using ${TOKEN}`, ...lines].join('\n')), 'crash log.txt');
  await stage.issue({ repository, title: 'Totals are wrong', body: `See [the log](${crashLog}).` });
  const pr = await stage.pullRequest({ repository, body: 'Fixes #1' });
  const comment = (login, body) => pr.pull.commentInline(login, { path: 'feature.txt', line: 1, body });
  await comment('maintainer', 'Name it better.');
  await comment('coderabbitai[bot]', 'Guard against null.');
  await comment('coderabbitai', 'A STRANGER with the name of a bot.');
  const sha = await pr.pull.headSha();
  const log =
    '##[group]Run npm test\nFAIL sum\n##[error]Exit 1.\n##[group]Run lint\nunused b\n##[error]Exit 2.';
  await repository.addJob({
    sha,
    workflow: 'CI',
    name: 'all',
    conclusion: 'failure',
    log,
    failedSteps: ['Test', 'Lint'],
  });
  repository.addStatus({ sha, context: 'ci/jenkins', state: 'failure', description: '3 tests failed' });

  const request = await pr.run('cp .lathe/context/file-1-crash_log.txt seen.txt');

  const [{ text }] = stage.model.requests;
  const [asked, background] = text.split('# Background');
  expect(asked).toContain('run this');
  expect(background).toMatch(
    /Name it better.*Guard against null.*"Test" failed.*FAIL sum.*"Lint" failed.*unused b.*3 tests failed.*Totals are wrong/s,
  );
  expect(background).toMatch(
    /file-1-crash_log.txt` \(29 kB\).*not given.*1 comment\(s\) by people without write/s,
  );
  expect(text).not.toMatch(/STRANGER|Zq3k|line 1500\b/);
  const frozen = ['using [redacted]', ...lines].join('\n');
  expect(await pr.text('seen.txt')).toBe(frozen);

  expect(request.checks[0].text).toMatch(
    /`issue #1 by reporter, which the pull request closes`: \d+ B.*attached to the description of #1`: 29 kB.*Left out:/s,
  );
  const { path } = (await stage.api.get(`/api/intents/${request.id}`)).data.input.parts.at(-1);
  expect(await stage.api.get(path)).toMatchObject({ status: 200, text: frozen });
  expect((await request.archive()).files.filter((name) => name.includes('context/'))).toEqual([]);
});
