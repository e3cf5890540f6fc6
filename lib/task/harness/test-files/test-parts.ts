import type { EditedFile } from '../../../domain/test-results/sources.ts';
import { blobIdsOf, changedPaths, type PathChange, type TreePair } from '../../../infra/git/diff.ts';
import type { GitDir } from '../../../infra/git/git.ts';
import { readBlobs, sizesOf } from '../../../infra/git/objects.ts';
import { pathText } from '../../../infra/git/paths.ts';
import { editTree, type Item, type TreeEdit } from '../../../infra/git/trees.ts';
import { belongsToTests } from './test-cases.ts';

/** Larger files are test data, and hold no test's name. */
const MAX_READ_BYTES = 1024 * 1024;

/** A top-level item of Rust's that only tests see, up to the brace or semicolon that ends it. */
const RUST_TESTS =
  /^#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?(?:rs)?test\b).*\n(?:#\[.*\n)*(?:.*[;}]\r?$|[\s\S]*?(?:^\}|$(?![\s\S])))\r?\n?/gm;

/** A patch, taken apart into what it does to the tests and what it does to the rest. */
interface TestParts {
  /** The files in which it edits tests. */
  files: EditedFile[];
  /** The tree with the patch's tests, and the code as it was. */
  testsAlone: string;
  /** The tree with the patch's code, and the tests as they were. */
  codeAlone: string;
}

interface Part {
  file: EditedFile;
  testsAlone?: TreeEdit;
  codeAlone?: TreeEdit;
}

export async function testPartsOf(dir: GitDir, trees: TreePair): Promise<TestParts> {
  const edits = (await changedPaths(dir, trees)).filter(
    ({ path }) => isForTests(pathText(path)) || path.endsWith('.rs'),
  );
  const textOf = await readTexts(dir, edits);
  const parts = edits.flatMap((edit) => {
    const file = { path: pathText(edit.path), before: textOf(edit.before), after: textOf(edit.after) };
    // Git's own merge has no version of a file that conflicted.
    if (/^<{7} /m.test(file.before ?? '')) return { file };
    return isForTests(file.path) ? wholeFile(edit, file) : (rustFile(edit, file) ?? []);
  });
  const files = parts.map(({ file }) => file);
  const treeWith = async (base: string, side: 'testsAlone' | 'codeAlone'): Promise<string> => {
    const changes = parts.flatMap((part) => part[side] ?? []);
    return changes.length > 0 ? editTree(dir, base, changes) : base;
  };
  return {
    files,
    testsAlone: await treeWith(trees.before, 'testsAlone'),
    codeAlone: await treeWith(trees.after, 'codeAlone'),
  };
}

function isForTests(path: string): boolean {
  return belongsToTests(path) || /(^|\/)conftest\.py$/.test(path);
}

function wholeFile({ path, before, after }: PathChange, file: EditedFile): Part {
  const asEdit = (item: Item | undefined): TreeEdit => (item ? { path, ...item } : { path, remove: true });
  return { file, testsAlone: asEdit(after), codeAlone: asEdit(before) };
}

/** Rust keeps unit tests in the file that they test. One that is added or deleted goes with the code. */
function rustFile({ path }: PathChange, file: EditedFile): Part | undefined {
  const testsOf = (text = ''): string => text.match(RUST_TESTS)?.join('\n') ?? '';
  const { before, after } = file;
  if (testsOf(before) === testsOf(after)) return undefined;
  if (before === undefined || after === undefined) return { file };
  const codeOf = (text: string): string => text.replace(RUST_TESTS, '').trimEnd();
  if (codeOf(before) === codeOf(after))
    return { file, testsAlone: { path, content: after }, codeAlone: { path, content: before } };
  return {
    file,
    testsAlone: { path, content: `${codeOf(before)}\n\n${testsOf(after)}` },
    codeAlone: { path, content: `${codeOf(after)}\n\n${testsOf(before)}` },
  };
}

async function readTexts(dir: GitDir, edits: PathChange[]): Promise<(item?: Item) => string | undefined> {
  const sizes = await sizesOf(dir, blobIdsOf(edits));
  const small = [...sizes].flatMap(([id, size]) => (size > MAX_READ_BYTES ? [] : id));
  const blobs = await readBlobs(dir, small);
  return (item) => item && new TextDecoder().decode(blobs.get(item.id));
}
