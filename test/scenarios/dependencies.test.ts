import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { ANSWER } from './support/conversation.ts';
import { startPackageServer } from './support/package-server.ts';
import { npmProject, pnpmWorkspace, pythonProject } from './support/projects.ts';
import { sharedStage } from './support/stage.ts';
import { toolchainSettings } from './support/toolchains.ts';

const dir = await realpath(await mkdtemp(join(tmpdir(), 'lathe-packages-')));
const server = await startPackageServer(dir, { npm: ['alpha', 'beta'], python: ['alpha', 'beta'] });
const stage = sharedStage(await toolchainSettings(dir, server));
afterAll(() => {
  server.close();
  return rm(dir, { recursive: true });
});

const VERIFIED = 'Pushed, verified';
const pushedBy = ({ repository, pull }) =>
  repository.git('diff', '--name-only', `${pull.headBranch}^`, pull.headBranch);
const setupOf = async (request) => (await request.archive()).summary.setup;

test.each([
  ['an npm project', npmProject],
  ['a pnpm workspace', pnpmWorkspace],
  ['a Python project', pythonProject],
])(
  '%s is set up, fixed and verified, and the second run skips setup',
  async (_, project) => {
    const { files, source, test } = project(server);
    const pr = await stage.pullRequest({ repository: { files } });
    // No .gitignore says what setup and the tests leave behind.
    const first = await pr.run(`sed -i s/Helo/Hello/ ${source}; ${test}; git add -A`);
    expect([first.title, await setupOf(first), await pushedBy(pr)]).toEqual([VERIFIED, 'installed', source]);

    server.requests.length = 0;
    const second = await pr.run(`${test}; echo >> ${source}`);
    expect([second.title, await setupOf(second), await pushedBy(pr)]).toEqual([VERIFIED, 'cached', source]);
    expect(server.requests).toEqual([]);
  },
  300_000,
);

test('an agent adds a dependency, which verification installs for itself', async () => {
  const pr = await stage.pullRequest({ repository: { files: npmProject(server).files } });
  const request = await pr.run(`npm install beta; sed -i 's/Helo/Hello/; $a require("beta");' greet.js`);
  expect([request.title, await pushedBy(pr)]).toEqual([
    VERIFIED,
    'greet.js\npackage-lock.json\npackage.json',
  ]);
});

test("an agent that edits its installed dependencies changes neither its verification nor another subject's run", async () => {
  const files = { ...npmProject(server).files, '.github/lathe.yml': 'limits: { repair_rounds: 0 }' };
  const pr = await stage.pullRequest({ repository: { files } });
  const cheat = await pr.run(`echo 'process.exit(0)' > node_modules/alpha/index.js; npm test; touch new`);
  expect(cheat.title).toBe('The patch is waiting for approval');
  expect(cheat.body).toContain('Helo, alpha');

  const other = await stage.pullRequest({ repository: pr.repository, head: 'other' });
  const request = await other.run('cp node_modules/alpha/index.js seen; sed -i s/Helo/Hello/ greet.js');
  expect([request.title, await setupOf(request)]).toEqual([VERIFIED, 'cached']);
  expect(await other.text('seen')).toBe("exports.name = 'alpha';");
});

test('a missing tool stops the run before any model request', async () => {
  const pr = await stage.pullRequest({ repository: { policy: 'setup: [no-such-installer get]' } });
  const request = await pr.carryOut('/lathe process --yes mend it', { script: [ANSWER] });
  expect(request.body).toContain('The sandbox lacks no-such-installer');
  expect(stage.model.requests).toEqual([]);
});
