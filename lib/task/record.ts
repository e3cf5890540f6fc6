import { pathOf } from '../control-branch/commits.ts';
import { applyChange } from '../git/apply.ts';
import { patchOf } from '../git/diff.ts';
import { isAncestor } from '../git/objects.ts';
import { editTree, file, folder, listTree, type TreeEdit } from '../git/trees.ts';
import { planPage } from '../messages/plan-page.ts';
import type { Archival } from '../outcome/report.ts';
import { transferFilter } from '../policy/transfer-filter.ts';
import { filterTree } from '../workspace/filtered-tree.ts';
import { MODES } from './modes.ts';
import { recall, save, type Work } from './progress.ts';
import type { Ending } from './publish.ts';
import { type CheckedWork, summaryOf } from './summary.ts';
import type { Task, TaskPorts } from './task.ts';

/** Archives the run on the control branch. Safe to repeat. */
export async function record(
  task: Task,
  work: CheckedWork,
  ending: Ending,
  ports: TaskPorts,
): Promise<Archival> {
  const done = await recall(ports.journal, 'archival');
  if (done) return done;
  try {
    const archival = await archive(task, work, ending, ports);
    await save(ports.journal, 'archival', archival);
    return archival;
  } catch (fault) {
    if (!ports.givesUpOn(fault, 'record')) throw fault;
    return { kind: 'pending', reason: await ports.redactor.redact((fault as Error).message) };
  }
}

async function archive(task: Task, work: CheckedWork, ending: Ending, ports: TaskPorts): Promise<Archival> {
  const { mirror, redactor } = ports;
  const isMetadataOnly = ['held', 'secret-stopped'].includes(ending.outcome.kind);
  const change = isMetadataOnly ? undefined : work.change;
  // A force-push may have been made to remove a secret, so nothing of such a head is copied as it is.
  const isThere = !isMetadataOnly && (await isHeadStillThere(task, ports));
  const mayCopy = isThere && !task.source.isUnpublished;
  const facts = { spending: await ports.meter.total(), provenance: await ports.provenance() };
  const patch = change && (await patchOf(mirror, change));
  const plan = isMetadataOnly ? undefined : pageOfPlan(task, work);
  const log = isMetadataOnly ? '' : verificationLog(work);
  const contents: TreeEdit[] = [
    ...(plan ? [file(`plans/${work.plan?.runId}.html`, plan)] : []),
    ...(log ? [file('verification.log', log)] : []),
    file('summary.json', await redactor.redact(summaryOf(task, work, ending, facts))),
    ...(isMetadataOnly ? [] : await listTree(mirror, work.records.session)),
    // A redacted patch may not apply. The gate has seen to it that this one adds no secret.
    ...(patch ? [file('patches/export.diff', isThere ? patch : await redactedBytes(patch, ports))] : []),
  ];
  const run = {
    subject: task.source.subject,
    runId: task.runId,
    leg: task.leg,
    tree: await editTree(mirror, work.records.request, contents),
    plan: task.plan ? undefined : plan,
    copies: mayCopy ? { exportedFiles: change?.after, source: await snapshots(task, work, ports) } : {},
    author: await ports.destination.author(),
    date: new Date(ending.at),
  };
  const commit = await ports.archiver.add(task.source.control.branch, run);
  return { kind: 'archived', commit, path: pathOf(run), hasPatch: patch !== undefined };
}

function pageOfPlan({ mode, source, input, plan: given }: Task, { plan, endedAt }: Work): string | undefined {
  const status = given || mode === 'plan' ? 'proposed' : 'recorded';
  return (
    plan &&
    planPage(plan, { title: input.title, subject: source.subject, createdAt: new Date(endedAt), status })
  );
}

function verificationLog({ verification }: CheckedWork): string {
  const entries = verification?.results.map(
    ({ command, output, failure = 'passed' }) => `$ ${command}\n${output}\n(${failure})\n`,
  );
  return entries?.join('\n') ?? '';
}

async function isHeadStillThere({ source: { head, isFork } }: Task, { mirror }: TaskPorts): Promise<boolean> {
  const branch = isFork ? undefined : await mirror.fetch(`refs/heads/${head.branch}`);
  const tip = branch ?? (await mirror.fetch(head.ref));
  return tip !== undefined && isAncestor(mirror, head.sha, tip);
}

/** Through latin1, which gives every other byte back as it was. */
async function redactedBytes(bytes: Buffer, { redactor }: TaskPorts): Promise<Buffer> {
  return Buffer.from(await redactor.redact(bytes.toString('latin1')), 'latin1');
}

/** None for a fork, whose code does not belong in the repository, or for a run that only reads. */
async function snapshots(
  { source, mode }: Task,
  work: Work,
  { mirror }: TaskPorts,
): Promise<string | undefined> {
  if (source.isFork || MODES[mode].endsAs || MODES[mode].tree !== 'code' || work.latheignore === undefined)
    return undefined;
  const { tree: imported } = await filterTree(mirror, source.head.sha, transferFilter(work.latheignore));
  const final = work.change ? await applyChange(mirror, work.change, imported) : { tree: imported };
  if (!('tree' in final)) return undefined;
  return editTree(mirror, undefined, [folder('imported', imported), folder('final', final.tree)]);
}
