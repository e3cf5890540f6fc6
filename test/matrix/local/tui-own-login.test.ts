import { join } from 'node:path';
import { expect, test } from 'vitest';
import { branchIn, simulators } from '../../local/support/machine.ts';
import { loggedIn, NO_KEYS } from '../../local/support/own-login.ts';

const stage = simulators();

test("claude-tui on the user's own login asks before a command, and keeps its transcript", async () => {
  const machine = await loggedIn(stage);
  // The same words come to the same workspace, which Claude Code would ask the person to trust.
  const [, workspace] = /^Workspace +(.*)/m.exec(
    await machine.sh('lathe task "Do it"', { LATHE_TASK_CLEANUP: 'never' }),
  );
  const projects = { [join(machine.root, workspace)]: { hasTrustDialogAccepted: true } };
  await machine.write({ '../.claude.json': JSON.stringify({ hasCompletedOnboarding: true, projects }) });
  stage.model.script([{ shell: "node -e \"fs.writeFileSync('new', '')\"" }, { say: 'FINISHED' }]);
  const terminal = machine.terminal('offline lathe task --no-sandbox --runner claude-tui "Do it"', NO_KEYS);

  await terminal.answers('proceed?', '\r');
  await terminal.answers('FINISHED', '/exit');
  await terminal.answers('Exit', '\r');

  expect(await terminal.exitCode).toBe(0);
  expect(stage.model.requests.at(-1).text.match(/NOTES OF THE CHECKOUT|Working for Lathe/g)).toEqual([
    'Working for Lathe',
  ]);
  expect(await machine.sh(`git diff --name-only trunk ${branchIn(terminal.text())}`)).toBe('new');
  expect((await machine.archive(terminal.text())).files).toContainEqual(
    expect.stringMatching(/transcript\.jsonl$/),
  );
});
