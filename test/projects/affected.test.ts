import { expect, test } from 'vitest';
import { git } from '../../lib/infra/git/git.ts';
import { gitPath } from '../../lib/infra/git/paths.ts';
import { editTree, MODE } from '../../lib/infra/git/trees.ts';
import { affectedBy } from '../../lib/task/projects/affected.ts';
import { findProjects } from '../../lib/task/projects/find-projects.ts';
import { readManifests } from '../../lib/task/projects/read-manifests.ts';
import { scratchRepository } from '../harness/support.ts';

const { dir, treeOf } = await scratchRepository();
const NODE = '\ufeff{"scripts":{"test":"node --test"}}';
const ALL = ['api', 'cli', 'web'];
const three = await treeOf(Object.fromEntries(ALL.map((folder) => [`${folder}/package.json`, NODE])));

async function affected(tree, changed) {
  const manifests = await readManifests(dir, tree);
  const projects = await affectedBy(dir, { tree, manifests, changed }, findProjects(manifests).projects);
  return projects.map(({ folder }) => folder);
}

test.each([
  [['api'], ['api/a.js'], {}],
  [['api', 'web'], ['api/a.js', 'web/README.md'], {}],
  [ALL, ['api/a.js', '.nvmrc'], {}],
  [ALL, ['shared/a.js'], {}],
  [ALL, [], {}],
  [['', 'api'], ['api/a.js'], { 'package.json': NODE }],
  [['api', 'api/worker'], ['api/a.js'], { 'api/worker/package.json': NODE }],
  [['api', 'web'], ['api/a.js'], { 'web/a.test.js': "read('../api/schema.json')" }],
  [['api', 'web'], ['api/a.js'], { 'web/a.test.js': "join('..', 'api')" }],
  [['api'], ['api/a.js'], { 'web/a.js': '// It calls the api.' }],
  [ALL, ['api/a.js'], { 'web/a.js': "import '../api/a.js'", 'cli/a.js': "import '../web/a.js'" }],
  [['api', 'cli'], ['api/a.js'], { 'cli/package.json': '{"scripts":{"test":"node --test .."}}' }],
])('%j are affected by a change of %j (%#)', async (folders, changed, files) => {
  expect(await affected(await treeOf(files, three), changed)).toEqual(folders);
});

test('a project with a link may be affected by anything', async () => {
  const id = await git(dir, ['hash-object', '-w', '--stdin'], { input: '../api' });
  const tree = await editTree(dir, three, [{ path: gitPath('web/server'), mode: MODE.link, id }]);
  expect(await affected(tree, ['api/a.js'])).toEqual(['api', 'web']);
});
