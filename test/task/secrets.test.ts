import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { inTurns, localTask } from './local-task.ts';

// In halves, so that neither this file nor the request holds the token.
const [PREFIX, REST] = ['ghp_', 'Zq3kLm8Np2Rt5Vx7Ac9Df1Gh4Jk6Mn0Pq2St'];
const WRITE = `echo fix >> notes.txt; printf '# Example\\ntoken = %s%s\\n' ${PREFIX} ${REST} > config`;
const EVERY_OBJECT = 'git cat-file --batch-all-objects --batch';

test('a secret goes back to the agent, and the work is pushed once it is out', async () => {
  const { sh, agentRuns, runOnNewMachine } = await localTask({
    agent: inTurns(WRITE, "cat config; sed -i 's/= .*/= <token>/' config"),
  });
  expect((await runOnNewMachine()).outcome.kind).toBe('pushed');
  expect(agentRuns[1].prompt).toMatch(/`config:2: .*ghp_\*\*\*\*`/);
  expect(await sh('git show work:notes.txt work:config')).toBe('start\nfix\n# Example\ntoken = <token>');
  expect(await sh(EVERY_OBJECT)).not.toContain(REST);
});

test('one that stays is held as dangerous, and can be released, but is never archived', async () => {
  const { sh, runOnNewMachine, nextSegment } = await localTask({ agent: inTurns(WRITE, 'true') });
  const { outcome, repairs } = await runOnNewMachine();
  expect([outcome.hold, repairs.rounds]).toMatchObject([
    { level: 'dangerous', reasons: [{ rule: 'secret' }] },
    2,
  ]);
  expect(await sh(EVERY_OBJECT)).not.toContain(REST);

  const released = await nextSegment({
    kind: 'publish',
    approval: { digest: outcome.digest, by: 'maintainer' },
  });
  expect([released.outcome.kind, await sh('git show work:config')]).toEqual([
    'pushed',
    expect.stringContaining(PREFIX + REST),
  ]);
  expect(await sh('git log --patch lathe')).not.toContain(REST);
});

test("Lathe's own credential is taken out of the work, which is kept and cannot be released", async () => {
  const { sh, runOnNewMachine, download } = await localTask({
    agent: inTurns(WRITE, `! grep -r ${REST} config`),
    credentials: [PREFIX + REST],
  });
  const { outcome, archival, repairs } = await runOnNewMachine();
  expect([outcome, repairs.stoppedBy, archival.downloads]).toMatchObject([
    { kind: 'secret-stopped', findings: { first: [{ path: 'config', line: 2, isOwn: true }] } },
    undefined,
    ['patch.diff'],
  ]);
  const patch = await readFile(await download('patch.diff'), 'utf8');
  expect(patch).toMatch(/\+token = LATHE_REMOVED_A_CREDENTIAL_HERE\n[\s\S]*\+fix/);
  expect(patch + (await sh(EVERY_OBJECT))).not.toContain(REST);
});

test('a secret that is known only by its context is hidden and looked for wherever it turns up', async () => {
  const key = ['k3Jd9sLq2Zx8Vb4Nm7Wc', '1Rt6Yh5Gf0Pa3Ue8Io2S'];
  const { sh, runOnNewMachine } = await localTask({
    agent: inTurns(
      `printf 'AWS_SECRET_ACCESS_KEY=%s%s\\n' ${key.join(' ')} > config`,
      "sed -i 's/.*=//' config; echo I moved $(cat config)",
    ),
    policy: { verify: ['! cut -d= -f2 config'], limits: { timeout_minutes: 5, repair_rounds: 1 } },
  });
  const report = await runOnNewMachine();
  expect([report.outcome.hold.reasons[0].rule, report.agentSummary]).toEqual([
    'secret',
    'I moved [redacted]',
  ]);
  expect(JSON.stringify(report) + (await sh(EVERY_OBJECT))).not.toContain(key.join(''));
});

test('code beside a password, or inside it, is not hidden with it', async () => {
  const { redact } = createRedactor([]);
  const start = "u='postgres://shop:Zq8x7Lm2Vb";
  expect(await redact(`${start}@db.shop.io/x';rm('data');`)).toBe("u='[redacted]';rm('data');");
  expect(await redact(`${start}';rm();'@db.shop.io/x'`)).toMatch(/';.*\(\);'/);
});
