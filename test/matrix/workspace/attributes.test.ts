import { expect, test } from 'vitest';
import { defaultPolicy } from '../../../lib/domain/policy/policy.ts';
import { inTurns, localTask } from '../../task/local-task.ts';
import { commitTo } from '../../task/project.ts';

const sh = String.raw;
const TOKEN = ['ghp', 'Zq3kLm8Np2Rt5Vx7Ac9Df1Gh4Jk6Mn0Pq2St'].join('_');

/** Commits files as they are, and only then the attributes. */
const addedLater = (files, attributes) =>
  `${files}; git add .; git commit -qm Files; printf '${attributes}\\n' > .gitattributes`;
const CRLF_FILES = sh`for name in a b c; do printf "$name\r\n" > $name.txt; done`;

test.each([
  [
    'eol, ident and an encoding, in nested files',
    sh`mkdir d; printf '* text=auto\n*.bat eol=crlf\n*.c ident\n' > .gitattributes
      printf '*.bat -text\n*.rc text working-tree-encoding=UTF-16LE-BOM eol=crlf\n' > d/.gitattributes
      echo a | tee a.bat d/a.bat > same.bat; echo '$Id$' | tee a.c > same.c; printf '\377\376a\0\r\0\n\0' | tee d/a.rc > d/same.rc`,
    sh`cat a.bat a.c d/a.rc | cksum > seen; printf 'b\r\n' | tee -a a.bat d/a.bat a.c > 'new file'; printf 'b\0\r\0\n\0' >> d/a.rc; chmod +x same.bat`,
  ],
  [
    'text=auto over CRLF in the index',
    addedLater(CRLF_FILES, '* text=auto'),
    sh`printf 'more\r\n' | tee -a a.txt > new.txt; git mv b.txt moved.txt`,
  ],
  [
    'attributes that the agent writes',
    'echo a > a.txt',
    sh`echo '*.txt text' > .gitattributes; printf 'b\r\n' | tee -a a.txt > new.txt`,
  ],
  ['a renormalisation', CRLF_FILES, "echo '* text=auto' > .gitattributes; git add --renormalize ."],
])('what is committed is what git commits: %s', async (_, files, agent) => {
  const project = await localTask({ files, agent });
  const expected = await project.sh(
    `git clone -q -b work . ../clone; cd ../clone; ${agent}; git add -A; git ls-tree -r $(git write-tree)`,
  );
  expect((await project.runOnNewMachine()).outcome.kind).toBe('pushed');
  expect(await project.sh('git ls-tree -r work')).toBe(expected);
});

/** Git itself would convert these, once it looked at them. */
const UNCONVERTED = sh`${CRLF_FILES}; git add .; git commit -qm Files; echo '*.txt text' > .gitattributes; git add .gitattributes
  git update-index --assume-unchanged a.txt b.txt c.txt`;

test.each([
  ['that git would convert', UNCONVERTED, 'echo more >> a.txt', 'a.txt'],
  [
    'that git would convert, though the agent stages everything',
    UNCONVERTED,
    'echo more >> a.txt; git commit -qam All',
    'a.txt',
  ],
  [
    'whose attributes the agent takes away',
    "echo '*.txt eol=crlf' > .gitattributes",
    "rm .gitattributes; touch -d '1 hour' notes.txt",
    '.gitattributes',
  ],
  ['for which the agent adds attributes', CRLF_FILES, "echo '* text' > .gitattributes", '.gitattributes'],
])('untouched files %s do not change', async (_, files, agent, changed) => {
  const { runOnNewMachine } = await localTask({ files, agent });
  expect((await runOnNewMachine()).files.first.map(({ path }) => path)).toEqual([changed]);
});

test("the agent's merge changes no line ends of the base's", async () => {
  const { runOnNewMachine } = await localTask({
    history: `${commitTo('work', "echo '* text=auto' > .gitattributes")}; ${commitTo('main', CRLF_FILES)}`,
    agent: 'git merge --no-edit main',
  });
  const { outcome, files } = await runOnNewMachine();
  expect([outcome.merged, files.total]).toEqual([expect.any(String), 0]);
});

test('a file that is not in its encoding is stored as it is, beside the rest of the work', async () => {
  const project = await localTask({
    files: sh`echo '*.rc working-tree-encoding=UTF-16' > .gitattributes; printf '\377\376a\0' | tee a.rc > b.rc`,
    agent: sh`printf plain > a.rc; printf 'b\0' >> b.rc; echo more >> notes.txt`,
  });
  await project.runOnNewMachine();
  expect(await project.sh('git show work:a.rc work:b.rc work:notes.txt')).toBe('plainabstart\nmore');
});

test.each([
  ['-diff', 'key -diff', `echo ${TOKEN}`],
  ['UTF-16', '', `echo ${TOKEN} | iconv -t UTF-16`],
  ['an encoding that it is not in', 'key working-tree-encoding=UTF-16LE', `echo ' ${TOKEN}'`],
  ['the other byte order', 'key working-tree-encoding=UTF-16BE', `echo ' ${TOKEN}'`],
])('a secret is found behind %s', async (_, attributes, print) => {
  const { runOnNewMachine } = await localTask({
    files: `echo '${attributes}' > .gitattributes`,
    agent: `${print} > key`,
    policy: { limits: { ...defaultPolicy('command').limits, repair_rounds: 0 } },
  });
  expect((await runOnNewMachine()).outcome.hold.reasons[0].rule).toBe('secret');
});

test('plain text is not committed where git would encrypt it', async () => {
  const { sh, runOnNewMachine } = await localTask({
    files: String.raw`echo '*.key filter=git-crypt diff=git-crypt' > .gitattributes; printf '\0GITCRYPT\0a' > a.key; printf '\0GITCRYPT\0b' > b.key`,
    agent: 'echo plain | tee a.key > new.key; git mv b.key moved.key',
  });
  expect((await runOnNewMachine()).dropped.first).toEqual([
    { path: 'a.key', because: 'encrypted' },
    { path: 'new.key', because: 'encrypted' },
  ]);
  expect(await sh('git diff --name-status main work')).toBe('R100\tb.key\tmoved.key');
});

test.each([
  ['binary files', 'box', sh`printf '\377\1a' > a.key`, true],
  ['base64', 'box', 'seq 50 | base64 > a.key; echo Readable > b.key', true],
  ['no file yet', 'box', 'touch a.key', true],
  ['attributes in .latheignore', 'git-crypt', 'echo .gitattributes > .latheignore', true],
  ['readable files', 'tabs', 'echo Readable > a.key', false],
  ['no notebook yet', 'nbstripout', 'true', false],
])('whether a filter may encrypt, with %s', async (_, filter, files, isLeftOut) => {
  const { runOnNewMachine } = await localTask({
    files: `echo '*.key filter=${filter}' > .gitattributes; ${files}`,
    agent: 'echo plain > new.key',
  });
  const { outcome, dropped } = await runOnNewMachine();
  expect([outcome.kind, dropped.first]).toEqual(
    isLeftOut ? ['unchanged', [{ path: 'new.key', because: 'encrypted' }]] : ['pushed', []],
  );
});

test('a later turn has the converted files again', async () => {
  const project = await localTask({
    files: "echo '*.txt eol=crlf' > .gitattributes",
    policy: { verify: ['test ! -e broken'] },
    agent: inTurns(sh`printf 'a\r\n' >> notes.txt; touch broken`, 'rm broken; wc -c < notes.txt > size'),
  });
  await project.runOnNewMachine();
  expect(await project.sh('git show work:notes.txt work:size')).toBe('start\na\n10');
});
