import { improvementPage } from '../../domain/messages/improvement.ts';
import type { Improvement } from '../../domain/outcome/report.ts';
import { type TransferFilter, transferFilter } from '../../domain/policy/transfer-filter.ts';
import { changedPaths, patchOf, type TreePair, treesOfChanges } from '../../infra/git/diff.ts';
import type { Mirror } from '../../infra/git/mirror.ts';
import { editTree, file } from '../../infra/git/trees.ts';
import { HARNESS, LEDGER } from '../harness/defaults.ts';
import type { Task } from './task.ts';

export const IMPROVEMENTS = '.lathe/improvements/';
const READABLE = /^\.lathe\/((?:harness|runs|plans|improvements|evals\/runs)\/.*)/s;
const SNAPSHOT = /^runs\/[^/]+\/[^/]+\/source\//;

/** What the harness agent does not see of the control branch. Made for each run, since a filter remembers every path. */
export function hiddenFromHarnessAgent(): TransferFilter {
  const isAgentRuntime = transferFilter('');
  return (path) => {
    const inside = READABLE.exec(path)?.[1];
    return !inside || SNAPSHOT.test(inside) || isAgentRuntime(inside);
  };
}

/**
 * What it may not change, though it sees it. Its own run's record passes, since Lathe writes that anew each time.
 * `learned` is the folders of Lathe's own skills, which only the promoter writes.
 */
export function isClosedToHarnessAgent(path: string, runId: string, learned: string[] = []): boolean {
  const isOpen = path.startsWith(`${HARNESS}/`) || path.startsWith(`${IMPROVEMENTS}${runId}/`);
  // A ledger would make a person's skill Lathe's own.
  const isLearned = path.endsWith(`/${LEDGER}`) || learned.some((folder) => path.startsWith(`${folder}/`));
  return !isOpen || isLearned;
}

/** A change to the harness, with the record of why it was made and when to take it back. */
export async function withRecord(
  mirror: Mirror,
  exported: TreePair,
  task: Task,
  improvement: Improvement,
): Promise<TreePair> {
  const edits = (await changedPaths(mirror, exported)).filter(({ path }) => path.startsWith(`${HARNESS}/`));
  const change = await treesOfChanges(mirror, edits);
  if (edits.length === 0) return change;
  const folder = `${IMPROVEMENTS}${task.runId}`;
  const record = [
    file(`${folder}/summary.md`, improvementPage(improvement, task)),
    file(`${folder}/changes.patch`, await patchOf(mirror, change)),
  ];
  return { ...change, after: await editTree(mirror, change.after, record) };
}
