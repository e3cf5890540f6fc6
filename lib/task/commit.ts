import { isUtf8 } from 'node:buffer';
import { changedPaths, hasContent, type TreePair } from '../git/diff.ts';
import { readBlobs, writeCommit } from '../git/objects.ts';
import { pathText } from '../git/paths.ts';
import { commitMessage } from '../messages/commit-message.ts';
import type { Work } from './progress.ts';
import type { Signer, Task, TaskPorts } from './task.ts';

export type Step = TreePair & { onto: string };

/** The same work on the same parent gives the same commit, on any worker. */
export async function localCommit(step: Step, work: Work, task: Task, ports: TaskPorts): Promise<string> {
  return writeCommit(ports.mirror, {
    tree: step.after,
    parent: step.onto,
    message: await messageFor(task, ports),
    author: await ports.destination.author(),
    date: new Date(work.endedAt),
  });
}

/** Has the remote make the commit, and takes it only if it is signed and holds exactly the gated tree. */
export async function signedCommit(
  step: Step,
  signer: Signer,
  task: Task,
  ports: TaskPorts,
): Promise<string | { problem: string }> {
  const edits = await changedPaths(ports.mirror, step);
  if (edits.some(({ path }) => !isUtf8(Buffer.from(path, 'latin1')))) {
    return { problem: "GitHub's API takes only file names in UTF-8." };
  }
  const ids = edits
    .map(({ after }) => after)
    .filter(hasContent)
    .map(({ id }) => id);
  const contents = await readBlobs(ports.mirror, ids);
  const entries = edits.map(({ path, after }) => ({
    path: pathText(path),
    ...after,
    content: contents.get(after?.id),
  }));
  const message = await messageFor(task, ports);
  const made = await signer.createCommit({ parent: step.onto, parentTree: step.before, entries, message });
  if (made.tree !== step.after)
    return { problem: `GitHub built the tree ${made.tree} in place of ${step.after}.` };
  return made.isVerified ? made.sha : { problem: 'GitHub did not sign the commit.' };
}

async function messageFor(task: Task, { destination, redactor }: TaskPorts): Promise<string> {
  const patchApprover = task.continuation?.kind === 'publish' ? task.continuation.approval?.by : undefined;
  return redactor.redact(commitMessage({ ...task, patchApprover, coAuthor: await destination.coAuthor?.() }));
}
