import { pathOf } from '../control-branch/commits.ts';
import { applyChange, patchOf } from '../git/diff.ts';
import { isAncestor } from '../git/objects.ts';
import { editTree, file, folder, listTree, type TreeEdit } from '../git/trees.ts';
import type { Archival } from '../outcome/report.ts';
import { transferFilter } from '../policy/transfer-filter.ts';
import { filterTree } from '../workspace/filtered-tree.ts';
import { recall, save, type Work } from './progress.ts';
import type { Ending } from './publish.ts';
import { summaryOf } from './summary.ts';
import type { Task, TaskPorts } from './task.ts';

/** Archives the run on the control branch. Safe to repeat. */
export async function record(task: Task, work: Work, ending: Ending, ports: TaskPorts): Promise<Archival> {
  const done = await recall(ports.journal, 'archival');
  if (done) return done;
  try {
    const archival = await archive(task, work, ending, ports);
    await save(ports.journal, 'archival', archival);
    return archival;
  } catch (fault) {
    if (!ports.givesUpOn(fault)) throw fault;
    return { kind: 'pending', reason: await ports.redactor.redact((fault as Error).message) };
  }
}

async function archive(task: Task, work: Work, ending: Ending, ports: TaskPorts): Promise<Archival> {
  const { mirror } = ports;
  const isMetadataOnly = work.isWithheld || ['held', 'secret-stopped'].includes(ending.outcome.kind);
  const change = isMetadataOnly ? undefined : work.change;
  const facts = { spending: await ports.meter.total(), provenance: await ports.provenance() };
  const contents: TreeEdit[] = [
    file('summary.json', await ports.redactor.redact(summaryOf(task, work, ending, facts))),
    ...(isMetadataOnly ? [] : await listTree(mirror, work.records.session)),
    // Not redacted, or it would not apply. The gate has seen to it that it adds no secret.
    ...(change ? [file('patches/export.diff', await patchOf(mirror, change))] : []),
    ...(change ? [folder('exported-files', change.after)] : []),
  ];
  const run = {
    subject: task.source.subject,
    runId: task.runId,
    tree: await editTree(mirror, work.records.request, contents),
    source: isMetadataOnly ? undefined : await snapshots(task, work, ports),
    author: await ports.destination.author(),
    date: new Date(ending.at),
  };
  const commit = await ports.archiver.add(task.source.control.branch, run);
  return { kind: 'archived', commit, path: pathOf(run), hasPatch: change !== undefined };
}

/** A fork's code does not belong in the repository, and a force-push may have been made to remove a secret. */
async function snapshots({ source }: Task, work: Work, { mirror }: TaskPorts): Promise<string | undefined> {
  if (source.isFork || work.latheignore === undefined) return undefined;
  const tip = await mirror.fetch(`refs/heads/${source.head.branch}`);
  if (!tip || !(await isAncestor(mirror, source.head.sha, tip))) return undefined;
  const { tree: imported } = await filterTree(mirror, source.head.sha, transferFilter(work.latheignore));
  const final = work.change ? await applyChange(mirror, work.change, imported) : { tree: imported };
  if (!('tree' in final)) return undefined;
  return editTree(mirror, undefined, [folder('imported', imported), folder('final', final.tree)]);
}
