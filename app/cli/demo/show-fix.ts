import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import type { SimulatedGitHub, SimulatedRepository } from '../../../lib/simulator/github/index.ts';
import { UserError } from '../../../lib/util/user-error.ts';
import { follow, isOver, say } from './print.ts';
import { fixtureFiles, INSTRUCTIONS, openBuggyPullRequest, RUN_TESTS } from './script.ts';

/** Acts as the people on GitHub. Throws unless the fix landed. */
export async function showFix(github: SimulatedGitHub, scratch: string): Promise<SimulatedRepository> {
  const repository = await github.createRepository({
    owner: 'demo',
    name: 'stats',
    private: true,
    files: await fixtureFiles('main'),
  });
  repository.setRole('writer', 'write');
  repository.setRole('maintainer', 'maintain');
  const pull = await openBuggyPullRequest(repository);
  const before = await pull.headSha();
  say(
    'writer opens pull request #1, "Add median". Its tests:',
    (await runTests(repository, before, scratch)).lines,
  );

  const printNews = follow(pull);
  let isFollowing = true;
  github.onChange(() => isFollowing && printNews());
  await pull.comment('writer', `/lathe process ${INSTRUCTIONS}`);
  const status = await github.until(() => pull.comments[1], "Lathe's reply");
  const gate = pull.checkRuns.find(({ offered }) => offered.includes('approve'));
  if (!gate) throw new UserError('The demo failed: Lathe did not ask for approval.');
  say('maintainer presses Approve');
  await pull.press('maintainer', gate, 'approve');
  await github.until(() => isOver(status), 'the result', 300_000);
  printNews();
  isFollowing = false;

  const after = await pull.headSha();
  if (after === before) throw new UserError('The demo failed: nothing was pushed.');
  say('The commit on the pull request', await repository.git('show', after));
  say('The archive on the branch "lathe"', await archiveListing(repository));
  const tests = await runTests(repository, after, scratch);
  say("The pull request's tests now:", tests.lines);
  if (!tests.passed) throw new UserError('The demo failed: the tests still fail.');
  say('The fix landed.');
  return repository;
}

async function runTests(
  repository: SimulatedRepository,
  sha: string,
  scratch: string,
): Promise<{ passed: boolean; lines: string }> {
  const cwd = join(scratch, sha);
  await mkdir(cwd);
  for (const name of (await repository.git('ls-tree', '--name-only', sha)).trim().split('\n')) {
    await writeFile(join(cwd, name), (await repository.read(sha, name)) ?? '');
  }
  const { failed, stdout } = await execa(process.execPath, RUN_TESTS, {
    cwd,
    extendEnv: false,
    reject: false,
  });
  return { passed: !failed, lines: (stdout.match(/^(not )?ok .*/gm) ?? []).join('\n') };
}

async function archiveListing(repository: SimulatedRepository): Promise<string> {
  if (!(await repository.head('lathe'))) throw new UserError('The demo failed: the run was not archived.');
  const paths = (await repository.git('ls-tree', '-r', '--name-only', 'lathe')).trim().split('\n');
  const folder = paths.find((path) => path.endsWith('/summary.json'))?.replace(/summary\.json$/, '') ?? '';
  const ofRun = paths
    .filter((path) => path.startsWith(folder))
    .map((path) => `  ${path.slice(folder.length)}`);
  return [...paths.filter((path) => !path.startsWith(folder)), folder, ...ofRun].join('\n');
}
