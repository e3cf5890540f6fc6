import { expect, test } from 'vitest';
import { POLICY_PATH } from '../../lib/domain/policy/policy-problem.ts';
import { serveOutside } from '../proxy/outside.ts';
import { ANSWER, shell } from '../scenarios/support/conversation.ts';
import { proposalsIn, proposing, RIGHT, setupWith, UNDETECTED } from '../scenarios/support/setup.ts';
import { ownStage } from '../scenarios/support/stage.ts';

const HELD = 'The patch is waiting for approval';

test('proposed commands reach a new host only once a person has read them, get no credential, and leave nothing to other runs', async () => {
  const asked = [];
  const registry = await serveOutside((request, response) => {
    asked.push(request.url);
    response.end('package\n');
  });
  const stage = await ownStage({
    LATHE_PRIVATE_HOSTS: registry.host,
    LATHE_SETUP_ENV: 'NPM_TOKEN=made-up-q7Rz81kLm4Xw92',
  });
  await stage.serve();
  const fetch = (path) => `curl -fs http://${registry.host}/${path}`;
  const settings = {
    setup: [`${fetch(`setup-with-\${#NPM_TOKEN}`)} > built`],
    verify: [`${fetch('check')} && sh ci/run`],
  };
  const files = { ...UNDETECTED, [POLICY_PATH]: 'approval: { controlled: auto }\n' };
  const issue = await stage.issue({ repository: { files } });

  const allowing = { ...RIGHT, verify: settings.verify, network: { allow: [registry.host] } };
  const rejected = await issue.carryOut(setupWith(proposing(allowing)));
  expect([rejected.title, asked]).toEqual([HELD, []]);
  await issue.carryOut('/lathe reject', { script: [] });

  const request = await issue.carryOut(setupWith(`${fetch('agent')} || true; ${proposing(settings)}`));
  expect([request.title, asked]).toEqual([HELD, []]);
  expect(request.body).toMatch(/not proven yet[\s\S]*any public address[\s\S]*\+ {2}- curl -fs/);
  const { data: gate } = await stage.api.get(`/api/intents/${request.gate.id}`);
  expect(gate).toMatchObject({
    holds: [{ paths: [registry.host] }],
    covers: expect.stringContaining('any public address'),
  });
  await issue.carryOut(`/lathe approve ${request.gate.id}`, { script: [] });
  expect(request.title).toBe('Settings proven');
  expect(asked.splice(0)).toEqual(['/setup-with-0', '/check', '/check']);

  const pr = await stage.pullRequest({ repository: issue.repository });
  const unverified = await pr.carryOut(shell(`${fetch('agent')} || true; test ! -e built; echo x > x`));
  expect([await pr.text('x'), asked]).toEqual(['x\n', []]);
  expect(unverified.body).toMatch(/not verified[\s\S]*`\/lathe setup`/);

  // The default branch now has the very tree that was proven, and is still set up and checked afresh.
  await proposalsIn(issue)[0].pull.merge('maintainer');
  const next = await issue.carryOut(shell('echo y > y'));
  expect([next.title, asked[0]]).toEqual(['Pushed, verified', '/setup-with-22']);
  expect(asked.filter((path) => path === '/check')).toHaveLength(2);

  const known = await issue.carryOut(setupWith(proposing({ setup: [`${fetch('other')} > built`] })));
  expect([known.title, asked]).toEqual(['Settings proven', expect.arrayContaining(['/other'])]);
});

test('it outlives a kill -9 in the proof, the push and the pull request, and does each once', async () => {
  const stage = await ownStage({ LATHE_LEASE_SECONDS: '1' }, { spawn: true });
  await stage.serve();
  const issue = await stage.issue({ repository: { files: UNDETECTED } });
  stage.model.script([ANSWER]);
  const request = await issue.ask(setupWith(proposing({ ...RIGHT, setup: ['sleep 1; touch built'] })));
  await stage.reachesStep(request.id, 'verifying');
  await stage.kill('SIGKILL');
  for (const path of [/git-receive-pack/, /pulls$/]) {
    const pause = stage.github.pause({ method: 'POST', path, afterWrite: true });
    await stage.serve();
    await pause.reached;
    await stage.kill('SIGKILL');
    pause.release();
  }
  await stage.serve();
  await stage.idle();

  const commits = await issue.repository.git('rev-list', '--count', 'main..lathe-task/setup');
  expect([request.title, commits]).toEqual(['Settings proven', '1']);
  expect([proposalsIn(issue).length, stage.model.requests.length]).toEqual([1, 1]);
}, 120_000);
