import type { TestEdit } from '../../../domain/outcome/verification.ts';
import type { EditedFile } from '../../../domain/test-results/sources.ts';
import { blobIdsOf, changedPaths, hasContent, type TreePair } from '../../../infra/git/diff.ts';
import type { GitDir } from '../../../infra/git/git.ts';
import { readBlobs } from '../../../infra/git/objects.ts';
import { pathText } from '../../../infra/git/paths.ts';
import type { Item } from '../../../infra/git/trees.ts';
import { subtract } from '../../../util/multiset.ts';
import { changesChecks, mayConfigureChecks } from './check-config.ts';
import { casesIn, isTestFile, mayHoldTests, skipsIn } from './test-cases.ts';
import { mayConfigureTests, testConfigIn } from './test-config.ts';

/** Where a patch deletes tests, leaves fewer of them to run, or changes how they or the other checks run. It goes by names and patterns. */
export async function testEditsIn(dir: GitDir, change: TreePair): Promise<TestEdit[]> {
  const edits = (await changedPaths(dir, change))
    .map((edit) => ({ ...edit, path: pathText(edit.path) }))
    .filter(({ path }) => mayHoldTests(path) || mayConfigureTests(path) || mayConfigureChecks(path));
  const blobs = await readBlobs(dir, blobIdsOf(edits));
  const textOf = (item: Item | undefined): string | undefined =>
    hasContent(item) ? new TextDecoder().decode(blobs.get(item.id)).replaceAll('\r\n', '\n') : undefined;
  return judgeEdits(
    edits.map(({ path, before, after }) => ({ path, before: textOf(before), after: textOf(after) })),
  );
}

export function judgeEdits(files: EditedFile[]): TestEdit[] {
  const tests = files.filter(({ path }) => mayHoldTests(path));
  const arrived = tests.map((file) => ({
    file,
    cases: subtract(casesIn(file.path, file.after), casesIn(file.path, file.before)),
  }));

  function editOf({ path, before, after }: EditedFile): TestEdit['edit'] | undefined {
    if (mayConfigureTests(path)) {
      return testConfigIn(path, before) === testConfigIn(path, after) ? undefined : 'config';
    }
    if (before === undefined || !mayHoldTests(path)) return undefined;
    const [had, has] = [casesIn(path, before), casesIn(path, after)];
    const gone = subtract(had, has);
    // A case that turns up in another file has only moved, as long as a runner would find it there.
    const homes = arrived.filter(
      ({ file, cases }) =>
        (isTestFile(file.path) || !isTestFile(path)) &&
        (cases.some((name) => gone.includes(name)) || (file.before === undefined && file.after === before)),
    );
    const rehomed = homes.flatMap(({ cases }) => cases);
    const moved = gone.length - subtract(gone, rehomed).length;
    if (after === undefined && homes.length === 0) {
      return had.length > 0 || isTestFile(path) ? 'deleted' : undefined;
    }
    const skipsGained = homes.reduce(
      (sum, { file }) => sum + skipsIn(file.after) - skipsIn(file.before),
      skipsIn(after) - skipsIn(before),
    );
    return has.length + moved < had.length || (skipsGained > 0 && (had.length > 0 || isTestFile(path)))
      ? 'fewer'
      : undefined;
  }

  return files.flatMap((file) => {
    const edits = [editOf(file), changesChecks(file) ? ('checks' as const) : undefined];
    return edits.flatMap((edit) => (edit ? { path: file.path, edit } : []));
  });
}
