import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { startPackageServer } from '../scenarios/support/package-server.ts';
import { pnpmWorkspace, pythonProject } from '../scenarios/support/projects.ts';
import { sharedStage } from '../scenarios/support/stage.ts';
import { toolchainSettings } from '../scenarios/support/toolchains.ts';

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
