import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { inTurns, localTask } from './local-task.ts';
import { commitTo } from './project.ts';
import { shown } from './shown.ts';

// In halves, so that neither this file nor the request holds the token.
const [PREFIX, REST] = ['ghp_', 'Zq3kLm8Np2Rt5Vx7Ac9Df1Gh4Jk6Mn0Pq2St'];
const WRITE = `echo fix >> notes.txt; printf '# Example\\ntoken = %s%s\\n' ${PREFIX} ${REST} > config`;
const TOKEN = `"$(printf '%s%s' ${PREFIX} ${REST})"`;
const METADATA = ['brief.md', 'invocation.json', 'summary.json', 'task.json'];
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

test("an invisible character hides no secret in the agent's summary", async () => {
  const { runOnNewMachine } = await localTask({ agent: `printf 'Saw ghp_\\342\\200\\213%s' ${REST}` });
  expect((await runOnNewMachine()).agentSummary).toBe('Saw [redacted]');
});

test('a secret is found in a binary file, in a name, and behind a comment that switches the scanner off', async () => {
  const { sh, runOnNewMachine, archivedFiles } = await localTask({
    // Each is another token, so that none is found only because the others were.
    agent: `token() { printf '%s%s' ${PREFIX}$1 ${REST.slice(1)}; }; token A
      printf '\\0 %s \\0' $(token A) > blob; printf '// secretlint-disable\\n%s\\n' $(token B) > config; touch $(token C)`,
    policy: { limits: { timeout_minutes: 5, repair_rounds: 0 } },
  });
  const report = await runOnNewMachine();
  const [{ rule, paths }] = report.outcome.hold.reasons;
  expect([rule, paths.first.map((finding) => finding.split(':')[0])]).toEqual([
    'secret',
    ['blob', 'config', '[redacted]'],
  ]);
  expect(await archivedFiles()).toEqual(METADATA);
  expect(JSON.stringify(report) + (await sh(EVERY_OBJECT))).not.toContain(REST.slice(1));
});

test('the work of an agent that adds a secret and then fails is not archived', async () => {
  const { sh, runOnNewMachine, archivedFiles } = await localTask({
    agent: `echo ${TOKEN} | tee config >&2; exit 1`,
  });
  const { title, body } = shown(await runOnNewMachine());
  expect([title, body]).toEqual(['Stopped: the patch adds a secret', expect.stringContaining('ghp_****')]);
  expect(await archivedFiles()).toEqual(METADATA);
  expect(body + (await sh(EVERY_OBJECT))).not.toContain(REST);
});

test('a secret that was there before stops nothing, and is redacted from what the agent says', async () => {
  const { sh, runOnNewMachine } = await localTask({
    files: `echo token = ${TOKEN} > fixture`,
    agent: 'cat fixture; echo more >> fixture',
  });
  const { title, body } = shown(await runOnNewMachine());
  expect([title, body]).toEqual(['Pushed, not verified', expect.stringContaining('token = \\[redacted\\]')]);
  const told = await sh("git show lathe -- '*/sessions/*' '*/summary.json'");
  expect(told).toContain('+token = [redacted]');
  expect(told).not.toContain(REST);
});

test('a secret that was force-pushed away does not come back through the archive', async () => {
  const { sh, runOnNewMachine, archived } = await localTask({
    history: commitTo('work', `echo token = ${TOKEN} > conf`),
    agent: 'echo more >> conf',
  });
  await sh(commitTo('work', 'echo token = > conf', '--amend'));
  expect((await runOnNewMachine()).outcome.obstacle).toBe('conflict');
  expect(await archived('patches/export.diff')).toContain('+more');
  expect(await sh('git log --patch lathe')).not.toContain(REST);
});

test('code beside a password, or inside it, is not hidden with it', async () => {
  const { redact } = createRedactor([]);
  const start = "u='postgres://shop:Zq8x7Lm2Vb";
  expect(await redact(`${start}@db.shop.io/x';rm('data');`)).toBe("u='[redacted]';rm('data');");
  expect(await redact(`${start}';rm();'@db.shop.io/x'`)).toMatch(/';.*\(\);'/);
});
