import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ownStage } from '../scenarios/support/stage.ts';
import { inTurn, openTable } from './measure.ts';

const report = openTable();
const ALMOST_ALL = 'head -c 20000000';
const KEY = `ghp_${'aB3xY7'.repeat(5)}`;
const EVENT = JSON.stringify({
  type: 'assistant',
  message: { content: [{ type: 'text', text: 'y'.repeat(200) }] },
});
const ID = '11111111-1111-4111-8111-111111111111';
const STARTED = JSON.stringify({ type: 'system', subtype: 'init', session_id: ID });
const RESULT = JSON.stringify({
  type: 'result',
  is_error: false,
  structured_output: { status: 'done', summary: 'Done.' },
});

const FLOODS = {
  'agents that run yes': { agent: 'yes' },
  'agents that stop just short of the limit': { agent: `yes 'é "猫"' | ${ALMOST_ALL}; touch new` },
  'agents that print one line': { agent: `${ALMOST_ALL} /dev/zero` },
  'agents that print keys': { agent: `seq -f ${KEY}%g 100000 999999` },
  'agents that flood stderr': { agent: 'yes | head -c 1000000000 >&2' },
  'agents that flood their events': { claude: `yes '${EVENT}'` },
  'agents whose event has no end': { claude: 'cat /dev/zero' },
  'agents with a long conversation': {
    claude: `mkdir -p ~/.claude/projects/a; echo '${STARTED}'
      head -c 15000000 /dev/urandom | base64 > ~/.claude/projects/a/${ID}.jsonl; echo '${RESULT}'`,
  },
  'setups that run yes': { policy: 'setup: [yes]' },
  'checks that run yes': { policy: 'verify: [yes]' },
  'checks that print results': {
    policy: 'verify: ["echo TAP version 13; seq -f \'ok 1 - test %g\' 9000000"]',
  },
};

async function megabytes(pid, field) {
  const status = await readFile(`/proc/${pid}/status`, 'utf8');
  return new RegExp(`${field}:\\s+(\\d+)`).exec(status)[1] / 1000;
}

test.each(Object.entries(FLOODS))('output, %s', async (name, { agent = 'touch new', claude, policy }) => {
  const stage = await ownStage({ LATHE_RUNNER_COMMAND: agent }, { spawn: true });
  // The real Claude Code cuts a tool's output short, so a script takes its place.
  const bin = join(stage.dir, 'bin');
  await mkdir(bin);
  await writeFile(join(bin, 'claude'), `#!/bin/sh\n${claude}\n`, { mode: 0o755 });
  const { pid } = await stage.serve(
    [],
    claude && { LATHE_AGENT_RUNNER: 'claude-p-stream', PATH: `${bin}:${stage.env.PATH}` },
  );
  const repository = await stage.repository({ policy });
  const pulls = await inTurn(2, (number) => stage.pullRequest({ repository, head: `feature-${number}` }));
  await stage.idle();
  await sleep(20_000);
  const atRest = await megabytes(pid, 'VmRSS');
  // The kernel counts the peak from here.
  await writeFile(`/proc/${pid}/clear_refs`, '5');
  const requests = await Promise.all(pulls.map((pr) => pr.ask('/lathe process --yes this')));
  await stage.idle();
  expect(requests.map(({ title }) => title)).not.toContain(undefined);
  report(`Memory above rest, two ${name}`, 'MB', (await megabytes(pid, 'VmHWM')) - atRest, { atMost: 150 });
});
