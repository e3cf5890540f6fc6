import { afterAll, expect, test } from 'vitest';
import { POLICY_PATH } from '../../../lib/domain/policy/policy-problem.ts';
import { startCondaChannel } from '../../scenarios/support/conda-channel.ts';
import { proposalsIn, proposing, RIGHT, setupWith, UNDETECTED } from '../../scenarios/support/setup.ts';
import { sharedStage } from '../../scenarios/support/stage.ts';

const channel = await startCondaChannel();
afterAll(channel.close);
const stage = sharedStage(channel.settings);

test('with hints /lathe setup runs though the settings verify, on a branch left from a merge, and shows versions and services', async () => {
  const issue = await stage.issue({ repository: { files: UNDETECTED } });
  await issue.carryOut(setupWith(proposing(RIGHT)));
  await proposalsIn(issue)[0].pull.merge('maintainer');
  const major = process.versions.node.split('.')[0];
  const more = { tools: { node: major }, services: ['redis'], env: { STAGE: 'ci' } };
  const verify = ['test "$STAGE $(redis-cli -u "$REDIS_URL" ping)" = "ci PONG"', ...RIGHT.verify];
  const request = await issue.carryOut(setupWith(proposing({ ...more, verify })));
  expect([
    request.title,
    await issue.repository.git('diff', '--name-only', 'main...lathe-task/setup'),
  ]).toEqual(['Settings proven', POLICY_PATH]);
  const { body } = proposalsIn(issue)[1].pull;
  expect(body).toMatch(new RegExp(`verify it too[^]*node ${major}\\.\\d+[^]*Services[^]*redis[^]*STAGE=ci`));
});
