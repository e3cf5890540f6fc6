import { constants, copyFile, cp, link, mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runnerProblem } from '../../lib/task/runners/availability.ts';
import { findCli } from '../../lib/task/runners/find-cli.ts';
import { packagePath } from '../../lib/util/package.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';
import { agentBench, DONE, writeFiles } from './agent-bench.ts';

const PINNED = packagePath('node_modules', '.bin');
const PLATFORM_PACKAGE = `@openai/codex-${process.platform}-${process.arch}`;

describe('ways to install a CLI', () => {
  test.each([
    ['claude', 'claude-p-stream'],
    ['codex', 'codex-exec'],
  ] as const)('a lone %s binary runs, and its neighbours stay out of sight', async (name, runner) => {
    const { bin, model, run } = await agentBench();
    const pinned = await findCli(name, PINNED);
    const binary = join(pinned?.mount ?? '', pinned?.entry ?? '');
    await link(binary, join(bin, name)).catch(() =>
      copyFile(binary, join(bin, name), constants.COPYFILE_FICLONE),
    );
    await writeFiles(bin, { 'private-notes': '' });
    model.script([
      { shell: 'echo "[$(find /tools -type f -printf %f)]"' },
      { expect: [`[${name}]`], finish: DONE },
    ]);

    const { ending, argv } = await run(runner);

    expect(model.violations).toEqual([]);
    expect(ending.kind).toBe('finished');
    expect(argv).toContainEqual(expect.stringMatching(`^/tools/\\w+/${name}$`));
  });

  test("a global npm install of codex, with its platform package inside the launcher's, runs", async () => {
    const { root, bin, model, run } = await agentBench();
    const launcher = join(root, 'lib/node_modules/@openai/codex');
    await cp(packagePath('node_modules', '@openai/codex'), launcher, { recursive: true });
    await symlink(join(launcher, 'bin/codex.js'), join(bin, 'codex'));
    expect((await run('codex-exec')).ending).toEqual({
      kind: 'failed',
      reason: expect.stringContaining('install'),
    });

    await mkdir(join(launcher, 'node_modules/@openai'), { recursive: true });
    await symlink(
      packagePath('node_modules', PLATFORM_PACKAGE),
      join(launcher, 'node_modules', PLATFORM_PACKAGE),
    );
    model.script([{ finish: DONE }]);
    expect((await run('codex-exec')).ending.kind).toBe('finished');
  });
});

describe('runnerProblem', () => {
  const keys = { LATHE_ANTHROPIC_API_KEY: 'a', LATHE_OPENAI_API_KEY: 'b', LATHE_RUNNER_COMMAND: 'true' };
  const settingsOf = (variables: Record<string, string>) => parseSettings(variables, '/').agent;

  test.each([
    ['claude-p-stream', keys, '', 'npm install --global @anthropic-ai/claude-code'],
    ['codex-exec', keys, '', 'npm install --global @openai/codex'],
    ['claude-print', { ANTHROPIC_API_KEY: 'a' }, PINNED, 'set LATHE_ANTHROPIC_API_KEY'],
    ['codex-exec', { LATHE_ANTHROPIC_API_KEY: 'a' }, PINNED, 'set LATHE_OPENAI_API_KEY'],
    ['command', {}, PINNED, 'set LATHE_RUNNER_COMMAND'],
  ] as const)('says how to mend %s (%#)', async (runner, variables, searchPath, advice) => {
    expect(await runnerProblem(runner, settingsOf(variables), searchPath)).toContain(advice);
  });

  test.each(['claude-p-stream', 'claude-print', 'codex-exec', 'command'] as const)(
    'finds none with %s set up',
    async (runner) => {
      expect(await runnerProblem(runner, settingsOf(keys), PINNED)).toBeUndefined();
    },
  );
});
