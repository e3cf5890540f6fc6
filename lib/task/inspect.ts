import { changedLines, changedPaths, hasContent, type PathChange, type TreePair } from '../git/diff.ts';
import { readFiles } from '../git/objects.ts';
import { pathText } from '../git/paths.ts';
import { type Item, MODE } from '../git/trees.ts';
import { excerpt } from '../outcome/excerpt.ts';
import type { Outcome, SecretFinding } from '../outcome/outcome.ts';
import type { ChangedFile } from '../outcome/report.ts';
import { holdFor, type PatchedPath } from '../policy/patch-gate.ts';
import type { Policy } from '../policy/policy.ts';
import type { Redactor } from '../redact/redactor.ts';
import type { TaskPorts } from './task.ts';

export interface Inspection {
  files: ChangedFile[];
  /** What stops the patch, if anything does. */
  objection?: Extract<Outcome, { kind: 'held' | 'secret-stopped' }>;
}

type ContentOf = (item: Item | undefined) => string;

/** Puts a change before the patch gate, going by local git alone. */
export async function inspectChange(
  change: TreePair,
  context: { policy: Policy; filesBefore: number },
  { mirror, redactor }: Pick<TaskPorts, 'mirror' | 'redactor'>,
): Promise<Inspection> {
  const edits = await changedPaths(mirror, change);
  const ids = edits
    .flatMap(({ before, after }) => [before, after])
    .filter(hasContent)
    .map(({ id }) => id);
  const blobs = new Map((await readFiles(mirror, ids)).map((blob, i) => [ids[i], blob?.toString() ?? '']));
  const contentOf: ContentOf = (item) => blobs.get(item?.id) ?? '';

  const findings = await addedSecrets(edits, contentOf, redactor);
  // Even a file's name may be the secret.
  if (findings.length > 0)
    return { files: [], objection: { kind: 'secret-stopped', findings: excerpt(findings) } };

  const lines = await changedLines(mirror, change);
  const files = edits.map(({ path, before, after }): ChangedFile => {
    const status = before && after ? 'modified' : after ? 'added' : 'deleted';
    return { path: pathText(path), status, lines: lines.get(path) };
  });
  const hold = holdFor(
    { paths: gateFacts(edits, contentOf), filesBefore: context.filesBefore },
    context.policy,
  );
  return { files, objection: hold && { kind: 'held', hold } };
}

function gateFacts(edits: PathChange[], contentOf: ContentOf): PatchedPath[] {
  const written = new Set(edits.map(({ after }) => after?.id));
  return edits.map(({ path, before, after }) => ({
    path: pathText(path),
    isDeleted: !after && !written.has(before?.id),
    isSubmodule: before?.mode === MODE.submodule || after?.mode === MODE.submodule,
    linkTarget: after?.mode === MODE.link ? contentOf(after) : undefined,
  }));
}

/** A secret that the touched files already held, such as a test's fixture, is not one that the patch adds. */
async function addedSecrets(
  edits: PathChange[],
  contentOf: ContentOf,
  redactor: Redactor,
): Promise<SecretFinding[]> {
  const earlier = edits.flatMap(({ path, before }) => (before ? [pathText(path), contentOf(before)] : []));
  const findings: SecretFinding[] = [];
  for (const { path, after } of edits.filter(({ after }) => after)) {
    const name = pathText(path);
    const secrets = [
      ...(await redactor.find(name, 'name')),
      ...(await redactor.find(contentOf(after), name)),
    ];
    const added = secrets.find(({ value }) => !earlier.some((text) => text.includes(value)));
    if (added) findings.push({ path: await redactor.redact(name), kind: added.kind });
  }
  return findings;
}
