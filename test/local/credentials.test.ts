import { expect, test } from 'vitest';
import { Machine, simulators } from './support/machine.ts';

const stage = simulators();
const TOKEN = 'k7Qp2-made-up-Xv9';

test("an agent gets npm's own names and no credential, and a patch that has one goes nowhere", async () => {
  const policy = 'setup: ["echo using $NPM_TOKEN; exit 1"]';
  const machine = await Machine.withRepository(stage, { policy, files: { hint: [...TOKEN].join(' ') } });
  const env = {
    LATHE_SETUP_ENV: 'npm_config_@acme:registry=https://npm.acme.io/',
    LATHE_SETUP_SECRETS: 'NPM_TOKEN',
    NPM_TOKEN: TOKEN,
  };
  const script = `test -z "$NPM_TOKEN"
    node -p 'process.env["npm_config_@acme:registry"]' | grep acme.io
    tr -d ' ' < hint > leaked`;

  const { all } = await machine.spawning.task(script, '', env);

  expect(all).toContain("one of Lathe's own credentials");
  const everywhere = [
    all,
    await machine.sh('git log --all -p'),
    ...stage.model.requests.map(({ text }) => text),
  ];
  expect(everywhere.join()).toContain('using [redacted]');
  expect(everywhere.join()).not.toContain(TOKEN);
});
