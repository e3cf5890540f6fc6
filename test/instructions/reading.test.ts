import { expect, test } from 'vitest';
import { isInstruction } from '../../lib/domain/policy/instruction-paths.ts';
import { writeCommit } from '../../lib/infra/git/objects.ts';
import { gitPath } from '../../lib/infra/git/paths.ts';
import { editTree, MODE } from '../../lib/infra/git/trees.ts';
import { readHarness } from '../../lib/task/harness/materialise.ts';
import { notesOf, notesText } from '../../lib/task/instructions/notes.ts';
import { feedsInstructions, readProjectInstructions } from '../../lib/task/instructions/project.ts';
import { manifestOf, projectSkills } from '../../lib/task/instructions/skills.ts';
import { scratchRepository } from '../harness/support.ts';

const { dir, treeOf } = await scratchRepository();

async function read(files, links = {}, latheignore = '') {
  const edits = Object.entries(links).map(([path, content]) => ({
    path: gitPath(path),
    mode: MODE.link,
    content,
  }));
  const tree = await editTree(dir, await treeOf(files), edits);
  const project = await readProjectInstructions(
    dir,
    await writeCommit(dir, { tree, message: 'Base' }),
    latheignore,
  );
  return {
    notes: notesOf(project.documents, []),
    skills: projectSkills(project.documents),
    problems: project.problems
      .map(({ path, imports, because }) => [path, imports, because].filter(Boolean).join(' '))
      .sort(),
    feeds: feedsInstructions(project),
  };
}

const SKILL = '---\nname: release\ndescription: Cuts a release\n---\nTag it.\n';
const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');
const AS_SAVED = {
  bom: `\uFEFF${SKILL}`,
  crlf: SKILL.replaceAll('\n', '\r\n'),
  'utf-16le': utf16(SKILL),
  'utf-16be': utf16(SKILL).swap16(),
  'blank-line-first': `\n${SKILL}`,
  'another-key-is-no-yaml': SKILL.replace('---\nTag', 'argument-hint: [a] [b]\n---\nTag'),
  'no-front-matter': '# Cuts a release\nTag it.\n',
};
const UNREADABLE = {
  binary: Buffer.from(SKILL, 'utf16le'),
  empty: ' \n',
  encrypted: '\0GITCRYPT\0\x01\x02',
  lfs: 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n',
  'too-large': 'a'.repeat(1024 * 1024 + 1),
};

test('skills are read as people save them, in the project and on the control branch, or the problem is named', async () => {
  const inFolder = (folder) => ({
    ...Object.fromEntries(
      Object.entries({ ...AS_SAVED, ...UNREADABLE }).map(([name, text]) => [
        `${folder}/${name}/SKILL.md`,
        text,
      ]),
    ),
    [`${folder}/lower-case/skill.md`]: SKILL,
    [`${folder}/with-colon/SKILL.md`]: SKILL.replace('a release', 'a release: a tag,\n  then notes'),
  });
  const project = await read(inFolder('.claude/skills'));
  const harness = await readHarness(dir, await treeOf(inFolder('.lathe/harness/task/skills')));

  for (const skills of [project.skills, harness.skills]) {
    expect(Object.fromEntries(skills.map(({ name, description }) => [name, description]))).toEqual({
      ...Object.fromEntries([...Object.keys(AS_SAVED), 'lower-case'].map((name) => [name, 'Cuts a release'])),
      'with-colon': 'Cuts a release: a tag, then notes',
    });
  }
  const causes = Object.keys(UNREADABLE);
  expect(project.problems).toEqual(causes.map((cause) => `.claude/skills/${cause}/SKILL.md ${cause}`));
  expect(harness.problems.map(({ because }) => because)).toEqual(causes);
});

test('each text is given once, with the files that it holds for', async () => {
  const { notes, problems } = await read(
    {
      'AGENTS.md': 'Root.',
      '.claude/CLAUDE.md': Buffer.from('Caf\xe9.', 'latin1'),
      '.claude/rules/api/tests.md': '---\npaths:\n  - **/*.test.ts\n---\nScoped.',
      'api/AGENTS.md': 'Overridden.',
      'api/AGENTS.override.md': 'Nested.',
      'web/CLAUDE.md': 'Nested.\n',
      'web/AGENTS.md': 'Root.',
      'vendor/AGENTS.md': 'Of a folder that the agent does not get.',
      '.claude/skills/a/AGENTS.md': "A skill's own file.",
    },
    { 'CLAUDE.md': 'AGENTS.md' },
    'vendor/',
  );
  expect(notes.map(({ text, scopes }) => [text, ...scopes])).toEqual([
    ['Caf\uFFFD.'],
    ['Scoped.', 'files that match `**/*.test.ts`'],
    ['Root.'],
    ['Nested.', 'files in `api/`', 'files in `web/`'],
  ]);
  expect(problems).toEqual(['.claude/CLAUDE.md not-utf-8']);
});

test('imports are followed as in Claude Code, within the base', async () => {
  const deep = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`${n}.md`, `@${n + 1}.md`]));
  const { notes, problems, feeds } = await read(
    {
      'CLAUDE.md': `See @docs/a.md#top, **@package.json** and @with\\ space.md. Not \`@span.md\`, me@mail.md or @alice.
        @~/mine.md @/etc/notes.md @../up.md @gone.md @private/plan.md @.claude/settings.json @docs @1.md\n\n\`\`\`\n@fence.md\n\`\`\``,
      'docs/a.md': 'A. @b.md',
      'docs/b.md': 'B. @a.md @../CLAUDE.md',
      'package.json': '{"see": " @span.md "}',
      'with space.md': 'Spaced.',
      ...Object.fromEntries(
        ['span.md', 'fence.md', 'mail.md', 'private/plan.md', '.claude/settings.json'].map((name) => [
          name,
          name,
        ]),
      ),
      ...deep,
    },
    {},
    '/private/',
  );
  expect(notes.map(({ path }) => path).sort()).toEqual([
    ...['1.md', '2.md', '3.md', '4.md', '5.md', 'CLAUDE.md'],
    ...['docs/a.md', 'docs/b.md', 'package.json', 'with space.md'],
  ]);
  expect(notes[0].text).toContain('See @docs/a.md#top, **@package.json** and');
  expect(problems).toEqual([
    '5.md 6.md too-deep',
    ...['../up.md outside', '.claude/settings.json filtered', '/etc/notes.md outside', 'gone.md missing'].map(
      (problem) => `CLAUDE.md ${problem}`,
    ),
    ...['CLAUDE.md private/plan.md filtered', 'CLAUDE.md ~/mine.md outside'],
  ]);
  expect(['docs/b.md', 'gone.md', 'docs/c.md', 'span.md'].filter(feeds)).toEqual(['docs/b.md', 'gone.md']);
});

test('of the files that are imported, only further notes count as instructions when edited', async () => {
  const [everyday, notes] = [
    ['README.md', 'api/README.md', 'CHANGELOG.md', 'package.json', 'requirements.txt', 'src/a.ts'],
    ['docs/style.md', '.cursorrules', '.cursor/rules/a.mdc'],
  ];
  const all = [...everyday, ...notes];
  const { feeds } = await read({
    ...Object.fromEntries(all.map((path) => [path, path])),
    'CLAUDE.md': all.map((path) => `- @${path}`).join('\n'),
  });
  expect(all.filter(feeds)).toEqual(notes);
  expect((await read({ 'README.md': 'Both.' }, { 'AGENTS.md': 'README.md' })).feeds('README.md')).toBe(true);
});

test('notes are given word for word, also where a name looks like an import', async () => {
  const text = 'Use @acme/ui. Run `pnpm -F @acme/ui test`.\n\n```sh\npnpm add @acme/ui\n```';
  expect((await read({ 'AGENTS.md': text })).notes).toMatchObject([{ text }]);
});

test('a subagent has the name that it gives itself, by which a skill finds it', async () => {
  const { skills } = await read({
    '.claude/agents/a.md': '---\nname: reviewer\n---\nReview.',
    '.claude/skills/check/SKILL.md': '---\ncontext: fork\nagent: reviewer\n---\nCheck.',
  });
  expect(skills).toMatchObject([{ name: 'reviewer' }, { fields: { agent: 'project:reviewer' } }]);
});

test('links are followed to files and folders, and those that lead nowhere are named', async () => {
  const { notes, skills, problems, feeds } = await read(
    {
      'docs/notes.md': 'Linked. @more.md',
      'docs/more.md': 'More.',
      'tools/skills/release/SKILL.md': SKILL,
      'team/rules/a.md': 'Rule.',
    },
    {
      'AGENTS.md': 'hop',
      hop: 'docs/notes.md',
      'CLAUDE.md': 'gone.md',
      'CLAUDE.local.md': '../outside.md',
      'docs/CLAUDE.md': '/etc/passwd',
      'docs/AGENTS.md': 'AGENTS.md',
      '.claude': 'team',
      'team/skills': '../tools/skills',
      '.agents/skills': '../tools/skills',
      'tools/skills/release/root': '../../..',
    },
  );
  expect(notes.map(({ text }) => text)).toEqual(['Rule.', 'Linked. @more.md', 'More.']);
  expect(skills.map(({ name }) => name)).toEqual(['release']);
  expect(problems).toEqual([
    ...['.agents/skills/release/root loop', '.claude/skills/release/root loop'],
    ...['CLAUDE.local.md outside', 'CLAUDE.md missing', 'docs/AGENTS.md loop', 'docs/CLAUDE.md outside'],
  ]);
  expect(['hop', 'tools/skills/new/SKILL.md', 'gone.md', 'tools/build.sh'].filter(feeds)).toEqual([
    'hop',
    'tools/skills/new/SKILL.md',
    'gone.md',
  ]);
});

test('a skill loses its hooks and permissions, and its commands are left to the agent', async () => {
  const fields = 'hooks: { Stop: [] }\nallowed-tools: Bash\nmodel: opus\ndisable-model-invocation: true\n';
  const body = `State: !\`git status\`\n\`\`\`!\nls\n\`\`\`\n\${CLAUDE_SKILL_DIR}/run.sh`;
  const { skills } = await read({
    'api/.claude/skills/ship/SKILL.md': `---\ndescription: Ships\n${fields}---\n${body}`,
  });
  expect(manifestOf(skills[0], '/w')).toBe(
    '---\nname: ship\ndescription: Only if the request asks for it. For files in api/. Ships\n---\n' +
      "This skill's other files are in `/w/api/.claude/skills/ship`. Its paths start there.\n\n" +
      'State: (run `git status` to see this)\nRun this:\n\n```sh\nls\n```\n/w/api/.claude/skills/ship/run.sh',
  );
});

test('notes that there is no room for are named, and lie in a file', () => {
  const long = { path: 'api/AGENTS.md', text: 'word '.repeat(10_000), scopes: ['files in `api/`'] };
  const { text, files } = notesText([long, { ...long, path: 'web/AGENTS.md', text: 'Short.' }], '/given');
  expect(text).toMatch(/Read `\/given\/notes\/0.txt` before you work on those.*Short\./s);
  expect(files).toEqual({ 'notes/0.txt': `${long.text}\n` });
});

test.each([
  ['a/b/AGENTS.md', true],
  ['.claude/skills/a/scripts/run.sh', true],
  ['a/.claude/agents/reviewer.md', true],
  ['.claude/settings.json', false],
  ['.claude/hooks/format.sh', false],
  ['.claude/skills/a/.claude-plugin/plugin.json', false],
  ['.claude/skills/a/.claude/settings.json', false],
  ['.codex/rules/default.rules', false],
  ['.lathe/CLAUDE.md', false],
  ['docs/agents.md', false],
])('%s is an instruction file: %s', (path, is) => {
  expect(isInstruction(path)).toBe(is);
});
