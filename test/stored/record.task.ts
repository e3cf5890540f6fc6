import { cp, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startPrivateRedis } from '../../lib/infra/redis/private-redis.ts';
import { packagePath } from '../../lib/util/package.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { ANSWER, result, shell } from '../scenarios/support/conversation.ts';
import { fixtures } from '../scenarios/support/fixtures.ts';
import { afterARun, proposal, skillPulls } from '../scenarios/support/skills.ts';
import { ownStage, PATH } from '../scenarios/support/stage.ts';
import { createToken, revokeToken, runLathe } from '../scenarios/support/tokens.ts';
import { lastingAnswers, libraryOf } from './answers.ts';

/** Leaves one Intent in each state that lasts, and one of each thing on the control branch. */
async function live(stage) {
  const { pr, repository, learn } = await afterARun(stage, { repository: { policy: 'verify: ["true"]' } });
  await pr.run("echo '日本語' > x");
  await pr.carryOut(shell('echo Do it in two steps.', '', 'plan'));
  await learn([proposal('load-seeds')]);
  await repository.push({ by: 'maintainer', branch: 'lathe', files: fixtures(['a']) });
  const [offer] = skillPulls(stage, repository);
  await offer.pull.merge('maintainer');
  const change = await stage.pullRequest({
    repository,
    base: 'lathe',
    head: 'try',
    files: { '.lathe/note': 'x' },
  });
  stage.model.script([ANSWER, ANSWER]);
  await (await change.ask('/lathe eval --trials 1 a')).press('approve');
  await stage.idle();

  const other = (head) => stage.pullRequest({ repository, head });
  await (await other('held')).run('echo "* @writer" > CODEOWNERS');
  await (await other('asks')).run(result({ status: 'needs_input', question: 'Tabs?' }));
  await (await other('fails')).run('exit 3');
  await (await (await other('rejected')).ask(shell('true'))).press('reject');
  await (await other('waits')).ask(shell('true'));
  await (await stage.issue({ repository })).carryOut(shell('echo y > y', '--yes'));
  const freeForm = { kind: 'inquiry', source: { type: 'operator', id: 'ops' }, summary: 'Count the stock' };
  expect((await stage.api.post('/api/intents', freeForm)).error).toBeUndefined();
  for (const name of ['kept', 'revoked']) await createToken(stage, name, 'viewer');
  await revokeToken(stage, 'revoked');
  await stage.idle();
  return repository;
}

/** The log of changes also names the machine that made them. A rewrite leaves only what is stored now. */
async function compact(stage) {
  const { dataDir, searchPath } = parseSettings({ PATH, LATHE_DATA_DIR: stage.dataDir }, stage.dir);
  const { stop } = await startPrivateRedis({ dataDir, searchPath });
  await stage.redis(async (redis) => {
    await redis.bgrewriteaof();
    await expect.poll(() => redis.info('persistence')).toContain('aof_rewrite_in_progress:0');
  });
  await stop();
}

test('records what this version stores, in a new folder of fixtures/stored', async () => {
  const folder = packagePath('fixtures', 'stored', process.env.STORED_AS ?? '');
  // Fails if it exists: a recording is never replaced.
  await mkdir(folder);
  const stage = await ownStage();
  await stage.serve();
  const repository = await live(stage);
  const answers = { store: await lastingAnswers(stage.api), library: await libraryOf(stage.api, repository) };
  await stage.lathe.stop();

  await writeFile(join(folder, 'answers.json'), `${JSON.stringify(answers)}\n`);
  await repository.git('bundle', 'create', join(folder, 'control-branch.bundle'), 'lathe');
  expect((await runLathe(stage, ['backup', join(folder, 'backup.jsonl.gz')])).stderr).toBe('');
  await compact(stage);
  const kept = join('redis', 'appendonlydir');
  await cp(join(stage.dataDir, kept), join(folder, 'data', kept), { recursive: true });
});
