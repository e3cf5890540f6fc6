import { expect, test } from 'vitest';
import { pushedBy, setupOf, stageWithPackages } from './support/package-stage.ts';
import { npmProject } from './support/projects.ts';

const { stage, server } = await stageWithPackages({ npm: ['alpha', 'beta'] });

const VERIFIED = 'Pushed, verified';

test("a project is set up once, and an agent's edit of its dependencies reaches neither its checks nor another run", async () => {
  const files = { ...npmProject(server).files, '.github/lathe.yml': 'limits: { repair_rounds: 0 }' };
  const pr = await stage.pullRequest({ repository: { files } });
  const cheat = await pr.run(`echo 'process.exit(0)' > node_modules/alpha/index.js; node test.js; touch new`);
  expect([cheat.title, await setupOf(cheat)]).toEqual(['The patch is waiting for approval', 'installed']);
  expect(cheat.body).toContain('Helo, alpha');

  server.requests.length = 0;
  const other = await stage.pullRequest({ repository: pr.repository, head: 'other' });
  // No .gitignore says what setup leaves behind.
  const fix = await other.run(
    'cp node_modules/alpha/index.js seen; sed -i s/Helo/Hello/ greet.js; node test.js; git add -A',
  );
  expect([fix.title, await setupOf(fix), await pushedBy(other)]).toEqual([
    VERIFIED,
    'cached',
    'greet.js\nseen',
  ]);
  expect([await other.text('seen'), server.requests]).toEqual(["exports.name = 'alpha';", []]);
});

test('an agent adds a dependency, which verification installs for itself', async () => {
  const pr = await stage.pullRequest({ repository: { files: npmProject(server).files } });
  const request = await pr.run(`npm install beta; sed -i 's/Helo/Hello/; $a require("beta");' greet.js`);
  expect([request.title, await pushedBy(pr)]).toEqual([
    VERIFIED,
    'greet.js\npackage-lock.json\npackage.json',
  ]);
});
