import { changedLines, changedPaths, hasContent, type PathChange, type TreePair } from '../git/diff.ts';
import { readBlobs } from '../git/objects.ts';
import { pathText } from '../git/paths.ts';
import type { Item } from '../git/trees.ts';
import type { SecretFinding } from '../outcome/outcome.ts';
import type { ChangedFile } from '../outcome/report.ts';
import type { Redactor } from '../redact/redactor.ts';
import type { TaskPorts } from './task.ts';

type ContentOf = (item: Item | undefined) => string;

/** The files that a change touches, and the secrets that it adds, going by local git alone. */
export async function inspectChange(
  change: TreePair,
  { mirror, redactor }: Pick<TaskPorts, 'mirror' | 'redactor'>,
): Promise<{ files: ChangedFile[]; findings: SecretFinding[] }> {
  const edits = await changedPaths(mirror, change);
  const ids = edits
    .flatMap(({ before, after }) => [before, after])
    .filter(hasContent)
    .map(({ id }) => id);
  const blobs = await readBlobs(mirror, ids);
  const lines = await changedLines(mirror, change);
  const files = edits.map(({ path, before, after }): ChangedFile => {
    const status = before && after ? 'modified' : after ? 'added' : 'deleted';
    return { path: pathText(path), status, lines: lines.get(path) };
  });
  return {
    files,
    findings: await addedSecrets(edits, (item) => blobs.get(item?.id)?.toString() ?? '', redactor),
  };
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
