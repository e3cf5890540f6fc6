import { expect, test } from 'vitest';
import { readFiles } from '../../lib/infra/git/objects.ts';
import { testPartsOf } from '../../lib/task/harness/test-files/test-parts.ts';
import { scratchRepository } from './support.ts';

const { dir, treeOf } = await scratchRepository();
const partsOf = async (before, after) =>
  testPartsOf(dir, { before: await treeOf(before), after: await treeOf(after) });

test('a patch is taken apart into its tests, with their data, and the rest', async () => {
  const [oldTests, newTests] = [{ 'a_test.go': '1' }, { 'b_test.go': '2', 'testdata/b': '2' }];
  const parts = await partsOf({ 'a.go': '1', ...oldTests }, { 'a.go': '2', ...newTests });
  expect([parts.testsAlone, parts.codeAlone]).toEqual([
    await treeOf({ 'a.go': '1', ...newTests }),
    await treeOf({ 'a.go': '2', ...oldTests }),
  ]);
});

test('in Rust, the tests are taken out of the file that they share with the code', async () => {
  const source = (code, tests) =>
    `fn ${code}() {\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn ${tests}() {\n    }\n}\n`;
  const { testsAlone, codeAlone } = await partsOf(
    { 'src/lib.rs': source('old', 'was') },
    { 'src/lib.rs': source('new', 'is') },
  );
  const texts = await readFiles(dir, [`${testsAlone}:src/lib.rs`, `${codeAlone}:src/lib.rs`]);
  expect(texts.map(String)).toEqual([source('old', 'is'), source('new', 'was')]);
});
