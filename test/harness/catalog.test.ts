import { expect, test } from 'vitest';
import { gitPath } from '../../lib/infra/git/paths.ts';
import { editTree, MODE } from '../../lib/infra/git/trees.ts';
import { readCatalog } from '../../lib/task/harness/catalog.ts';
import { blobId, defaultControlFiles, PROFILES, WORKFLOWS } from '../../lib/task/harness/defaults.ts';
import { readHarness } from '../../lib/task/harness/materialise.ts';
import { UserError } from '../../lib/util/user-error.ts';
import { scratchRepository } from './support.ts';

const { dir, treeOf } = await scratchRepository();
const fresh = await editTree(dir, undefined, await defaultControlFiles());
const MINE = 'id: mine\nversion: 2\nwhen: Always.\nsteps:\n  - Look.\n  - Leap.\n';
const PROFILE = 'id: make\nversion: 1\nwhen: Always.\ncommands:\n  - run: make test\n';
const ids = (entries) => entries.map(({ id }) => id);
const catalogOf = async (files, base) => readCatalog(dir, await treeOf(files, base));

async function faultOf(files) {
  const error = await catalogOf(files).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  return error.message;
}

test('a new control branch, an old one without the folders, and none at all give the defaults', async () => {
  const defaults = await readCatalog(dir, undefined);
  expect(ids(defaults.workflows)).toEqual(['bug', 'ci-failure', 'feature', 'review-feedback', 'small-fix']);
  expect(ids(defaults.profiles)).toEqual([]);
  expect(await readCatalog(dir, fresh)).toEqual(defaults);
  expect(await catalogOf({ '.lathe/config.json': '{}' })).toEqual(defaults);
});

test('an edit takes effect, and a folder that exists is the whole list', async () => {
  const edited = await catalogOf({ [`${WORKFLOWS}/bug.yaml`]: MINE }, fresh);
  expect(ids(edited.workflows)).toEqual(['mine', 'ci-failure', 'feature', 'review-feedback', 'small-fix']);
  const own = await catalogOf({ [`${WORKFLOWS}/README.md`]: 'None.', [`${PROFILES}/make.yml`]: PROFILE });
  expect([ids(own.workflows), ids(own.profiles)]).toEqual([[], ['make']]);
});

test.each([
  ['mine.yml', MINE],
  ['Mine.YAML', `\ufeff${MINE.replaceAll('\n', '\r\n')}`],
  ['mine.yaml', `---\n${MINE.replaceAll('\n', '\r').trimEnd()}`],
])('%s reads like a clean file, beside what a file manager leaves', async (name, text) => {
  const source = `${WORKFLOWS}/${name}`;
  const { workflows } = await catalogOf({ [source]: text, [`${WORKFLOWS}/._${name}`]: '\0' });
  expect(workflows).toEqual([{ id: 'mine', version: 2, source, when: 'Always.', steps: ['Look.', 'Leap.'] }]);
});

test('a sentence may be wrapped, and punctuated in any language', async () => {
  const text = `${MINE}  - Don’t guess —\n    ask.\n  - まず、テスト（単体）を書く。 # a comment\n`;
  const { workflows } = await catalogOf({ [`${WORKFLOWS}/mine.yaml`]: text });
  expect(workflows[0].steps.slice(2)).toEqual(['Don’t guess — ask.', 'まず、テスト（単体）を書く。']);
});

test.each([
  [MINE.replace('steps', 'step'), '4: step: There is no such setting. Did you mean steps?'],
  [MINE.replace('when: Always.\n', ''), '1: when: This is missing.'],
  [MINE.replace('2', '1.5'), '2: version: This must be a whole number from 1 up, not 1.5.'],
  [
    `${MINE}  - Run: the tests\n`,
    '7: steps: This must be some text, not a group of settings. If it has a colon',
  ],
  [`${MINE}  - See #12 first\n`, '7: steps: YAML drops all from the # on.'],
  [`${MINE}    - Land.\n`, '6: steps: This value runs on into the next line.'],
  [MINE.replaceAll('- ', '– '), '5: steps: There is a dash or bullet that is not a hyphen'],
  [MINE.replace('  - Leap', '\t- Leap'), '6: This line is indented with a tab.'],
  [Buffer.from(`\ufeff${MINE}`, 'utf16le'), '1: The file is not UTF-8'],
  ['', '1: The file must hold id, version, when and steps, not empty.'],
  [MINE + '#'.repeat(9000), '1: The file is larger than 8 KB.'],
])('a broken workflow is named with its line and key (%#)', async (text, fault) => {
  expect(await faultOf({ [`${WORKFLOWS}/mine.yaml`]: text })).toContain(`${WORKFLOWS}/mine.yaml:${fault}`);
});

test.each([
  [
    `${PROFILE}    if: { hass: [Makefile] }\n`,
    '6: commands.if.hass: There is no such setting. Did you mean has?',
  ],
  [`${PROFILE}    if: { has: [./Makefile] }\n`, '6: commands.if.has: "./Makefile"'],
  [`${PROFILE}  - make lint\n`, '6: commands: This must be a command’s settings, such as run: make test'],
  [`${PROFILE}empty_when: [none]\n`, '6: empty_when: This belongs under “commands:”'],
  [`${PROFILE}    empty_when: [""]\n`, '6: commands.empty_when: This must be some text'],
  [`${PROFILE}prerequisites: [make 4]\n`, '6: prerequisites: This must be a program’s name'],
  [PROFILE.replace('make test', 'make –k test'), '5: commands.run: There is a dash'],
])('a broken profile is named with its line and key (%#)', async (text, fault) => {
  expect(await faultOf({ [`${PROFILES}/make.yaml`]: text })).toContain(`${PROFILES}/make.yaml:${fault}`);
});

test.each([
  [['a.yaml', 'b.yaml'], `b.yaml:1: id: ${WORKFLOWS}/a.yaml has the id "mine" too.`],
  [['mine.yaml.txt'], 'mine.yaml.txt must be named like my-name.yaml.'],
  [['old/mine.yaml'], 'old/mine.yaml is in a subfolder.'],
  [Array.from({ length: 21 }, (_, n) => `${n}.yaml`), 'has more than 20 files.'],
])('files that cannot all be used are refused (%#)', async (names, fault) => {
  const files = Object.fromEntries(names.map((name) => [`${WORKFLOWS}/${name}`, MINE]));
  expect(await faultOf(files)).toContain(fault);
});

test.each([
  [`${WORKFLOWS}/link.yaml`, 'is a link'],
  [WORKFLOWS, 'must be an ordinary folder'],
])('a link at %s is refused', async (path, fault) => {
  const link = { path: gitPath(path), mode: MODE.link, id: blobId(Buffer.from('target')) };
  const tree = await editTree(dir, await treeOf({ blob: 'target' }), [link]);
  await expect(readCatalog(dir, tree)).rejects.toThrow(fault);
});

test('each agent gets its own instructions, and only the task agent gets skills', async () => {
  const skills = {
    '.lathe/harness/task/skills/tidy/SKILL.md': 'Sweep.',
    '.lathe/harness/task/skills/.archive/old/SKILL.md': 'Dust.',
  };
  const tree = await treeOf({ ...skills, '.lathe/harness/harness/instructions.md': 'Be bold.' }, fresh);
  expect(await readHarness(dir, tree)).toMatchObject({
    instructions: expect.stringContaining('Working for Lathe'),
    skills: [{ name: 'tidy' }],
  });
  expect(await readHarness(dir, tree, 'harness')).toMatchObject({ instructions: 'Be bold.', skills: [] });
  expect((await readHarness(dir, undefined, 'harness')).instructions).toContain('`hypothesis`');
});

test('instructions in UTF-16 with no byte order mark are refused by name', async () => {
  const tree = await treeOf({ '.lathe/harness/task/instructions.md': Buffer.from('Be brief.', 'utf16le') });
  await expect(readHarness(dir, tree)).rejects.toThrow(
    'task/instructions.md on the control branch is not UTF-8',
  );
});
