import { expect, test } from 'vitest';
import { pushedBy, setupOf, stageWithPackages } from '../scenarios/support/package-stage.ts';
import { pnpmWorkspace, pythonProject } from '../scenarios/support/projects.ts';

const { stage, server } = await stageWithPackages({ npm: ['alpha', 'beta'], python: ['alpha', 'beta'] });

const VERIFIED = 'Pushed, verified';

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
