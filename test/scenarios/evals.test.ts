import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ANSWER } from './support/conversation.ts';
import { FIVE, recordOf } from './support/evals.ts';
import { fixture, fixtures } from './support/fixtures.ts';
import { afterARun, manifest, proposal, skillPulls } from './support/skills.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();
const LONG = 400_000;

test(
  'a skill that helps is proven, on the fixtures that are newer than its source run',
  async () => {
    const { repository, learn } = await afterARun(stage);
    const later = new Date(Date.now() + 3_600_000).toISOString();
    const files = {
      ...fixtures(FIVE, { created_at: later }),
      ...fixture('older'),
      ...fixture('follow-up', { created_at: later, numbers: [1] }),
    };
    await repository.push({ by: 'maintainer', branch: 'lathe', files });
    await learn([proposal('answer', { body: manifest('answer', 'The answer is 42.') })]);
    const [offer] = skillPulls(stage, repository);
    expect(offer.pull.body).toContain('5 fixture(s) count for it');

    const small = await offer.ask('/lathe eval --yes older follow-up a');
    expect(small.body).toMatch(
      /18 agent run\(s\) on 3 fixture\(s\), of which 1 count.*too small to prove anything.*`--yes` does not count/s,
    );
    await small.press('reject');
    stage.model.requests.length = 0;
    const request = await offer.ask(`/lathe eval --trials 1 ${FIVE.join(', ')}`);
    await stage.idle();
    expect([request.title, stage.model.requests]).toEqual(['Waiting for approval', []]);
    expect(request.body).toContain('10 agent run(s) on 5 fixture(s), of which 5 count.');
    stage.model.script(Array(10).fill(ANSWER));
    await request.press('approve');
    await stage.idle();

    expect([request.title, request.check.name, request.check.conclusion]).toEqual([
      'Evaluated: proven',
      'Lathe / eval',
      'success',
    ]);
    expect(request.body).toMatch(
      /\+100 points.*\+20 to \+100.*5 won, 0 lost, 0 tied.*0\.031.*\$0\.03, against/s,
    );
    expect(offer.pull.body).toMatch(/^\*\*Verdict: proven\*\*, by \[an eval\]/);
    const { pairs } = await recordOf(request);
    expect(pairs.map(({ baseline, candidate }) => [baseline.passed, candidate.passed])).toEqual(
      Array(5).fill([false, true]),
    );
    const sprites = stage.lathe.output().match(/"sprite":"[^"]+"(?=.*Took up a pair)/g);
    expect(new Set(sprites).size).toBe(2);
    const islands = await readdir(join(stage.dataDir, 'workers/0/islands'), { recursive: true });
    expect(islands.filter((name) => name.includes('.git'))).toEqual([]);
  },
  LONG,
);

test('with skills.harvest, a merged pull request becomes a fixture, with the request of the issue that it closes', async () => {
  const policy =
    'skills: { harvest: true }\nsetup: []\nverify: [\'for t in test/*.sh; do sh "$t" || exit 1; done\']\n';
  const repository = await stage.repository({
    files: { '.github/lathe.yml': policy, 'test/old.sh': 'true\n', 'greeting.txt': 'helo\n' },
  });
  await repository.openIssue({
    author: 'reporter',
    title: 'A typo',
    body: 'The greeting is misspelt.<!-- hidden -->',
  });
  const files = { 'greeting.txt': 'hello\n', 'test/new.sh': 'grep -q hello greeting.txt\n' };
  const pr = await stage.pullRequest({ repository, files, body: 'Fixes #1 by adding an l.' });

  await pr.pull.merge('maintainer');
  await stage.idle();

  const read = async (path) =>
    (await repository.read('lathe', `.lathe/evals/fixtures/merged-2/${path}`))?.toString();
  expect(
    await Promise.all(['task.md', 'seed/greeting.txt', 'seed/test/new.sh', 'hidden/test/new.sh'].map(read)),
  ).toEqual([...['# A typo\n\nThe greeting is misspelt.\n', 'helo\n', undefined, files['test/new.sh']]]);
  expect(JSON.parse(await read('manifest.json'))).toMatchObject({
    numbers: [2, 1],
    touches: ['greeting.txt'],
  });
});

test("a harvest does not push to an archive branch that is someone's own", async () => {
  const policy =
    'skills: { harvest: true }\narchive: { branch: main }\nsetup: []\nverify: [sh test/all.sh]\n';
  const repository = await stage.repository({
    files: { '.github/lathe.yml': policy, 'test/all.sh': 'true\n', 'greeting.txt': 'helo\n' },
  });
  const files = { 'greeting.txt': 'hello\n', 'test/all.sh': 'grep -q hello greeting.txt\n' };
  const pr = await stage.pullRequest({ repository, files, body: 'The greeting is misspelt.' });

  await pr.pull.merge('maintainer');
  await stage.idle();

  expect(await repository.git('ls-tree', '--name-only', 'main')).not.toContain('.lathe');
  expect(stage.lathe.output()).toContain('has no .lathe folder');
});
