import { expect, onTestFinished, test } from 'vitest';
import { temporaryFolder } from '../sandbox/support.ts';
import { startCondaChannel } from '../scenarios/support/conda-channel.ts';
import { startPackageServer } from '../scenarios/support/package-server.ts';
import { npmProject } from '../scenarios/support/projects.ts';
import { ownStage } from '../scenarios/support/stage.ts';
import { toolchainSettings } from '../scenarios/support/toolchains.ts';
import { inTurn, median, openTable } from './measure.ts';

const report = openTable();

test('environment', async () => {
  const dir = await temporaryFolder();
  const servers = [await startCondaChannel(), await startPackageServer(dir, { npm: ['alpha'] })];
  for (const { close } of servers) onTestFinished(close);
  const [channel, registry] = servers;
  const settings = {
    ...(await toolchainSettings(dir, registry)),
    ...channel.settings,
    LATHE_RUNNER_COMMAND: 'date +%s%3N > started; sed -i s/Helo/Hello/ greet.js',
  };
  const files = { ...npmProject(registry).files, '.nvmrc': process.version.startsWith('v22') ? '24' : '22' };

  async function run(stage, repository, head) {
    const pr = await stage.pullRequest({ repository, head });
    const request = await pr.ask('/lathe process this');
    await stage.idle();
    const clickedAt = Date.now();
    await request.press('approve');
    await stage.idle();
    expect(request.title).toBe('Pushed, verified');
    const downloads = servers.flatMap(({ requests }) => requests.splice(0)).length;
    return { ms: Number(await pr.text('started')) - clickedAt, downloads };
  }

  const rounds = await inTurn(3, async () => {
    const stage = await ownStage(settings, { spawn: true });
    await stage.serve();
    const repository = await stage.repository({ files });
    const runs = await inTurn(2, (number) => run(stage, repository, `feature-${number}`));
    await stage.lathe.stop();
    return runs;
  });
  const [first, second] = [0, 1].map((number) => median(rounds.map((runs) => runs[number].ms)));
  report('Environment ready, second run to first', 'ms', second, { baseline: first, atMost: 0.2 });
  const most = (number) => Math.max(...rounds.map((runs) => runs[number].downloads));
  report('Requests to the mirrors, first run', 'per run', most(0));
  report('Requests to the mirrors, second run', 'per run', most(1));
});
