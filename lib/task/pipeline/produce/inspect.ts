import type { SecretFinding } from '../../../domain/outcome/outcome.ts';
import type { ChangedFile } from '../../../domain/outcome/report.ts';
import { parsePointer } from '../../../infra/content/pointer.ts';
import type { WithLfs } from '../../../infra/content/stored.ts';
import { blobIdsOf, changedLines, changedPaths, type PathChange } from '../../../infra/git/diff.ts';
import { readBlobs } from '../../../infra/git/objects.ts';
import { pathText } from '../../../infra/git/paths.ts';
import type { Item } from '../../../infra/git/trees.ts';
import { alsoKnowing, findingIn, type Redactor, type SeenSecret } from '../../../util/redact/redactor.ts';
import type { Finding } from '../../../util/redact/secrets.ts';
import { REMOVED } from '../own-credentials.ts';
import type { Work } from '../progress.ts';
import type { TaskPorts } from '../task.ts';
import { readingsOf } from './readings.ts';

const REMOVAL = { value: REMOVED, kind: 'a credential that Lathe took out', isOwn: true, masked: REMOVED };

type ContentOf = (item: Item | undefined) => string[];

export interface Inspection {
  files: ChangedFile[];
  /** The secrets that the change adds, Lathe's own first. */
  findings: SecretFinding[];
  /** The values of those that are Lathe's own. */
  ownValues: string[];
  /** The others. */
  seen: SeenSecret[];
  /** Knows those too. */
  redactor: Redactor;
}

/** The files that a change touches, and the secrets that it adds. */
export async function inspectChange(
  change: WithLfs,
  { mirror, redactor: given, content, signal }: Pick<TaskPorts, 'mirror' | 'redactor' | 'content' | 'signal'>,
): Promise<Inspection> {
  const edits = await changedPaths(mirror, change);
  const blobs = await readBlobs(mirror, blobIdsOf(edits));
  const lines = await changedLines(mirror, change);
  // These would be counted against a pointer.
  for (const path of change.lfs ?? []) lines.delete(path);
  const found = await addedSecrets(edits, (item) => readingsOf(blobs.get(item?.id)), given);
  // Of what a Git LFS file held before, git has only the pointer.
  const objects = edits.flatMap(({ before }) => parsePointer(blobs.get(before?.id)) ?? []);
  const inLfs = found.length > 0 && content ? await content.read(objects, signal) : [];
  const added = absentFrom(inLfs.flatMap(readingsOf), found);
  const seen = added
    .filter(({ isOwn }) => !isOwn)
    .map(({ value, kind, masked }) => ({ value, kind, masked }));
  const redactor = alsoKnowing(given, seen);
  const shown = (path: string): string => (added.length > 0 ? redactor.redactQuickly(path) : path);
  const files = edits.map(({ path, before, after }): ChangedFile => {
    const status = before && after ? 'modified' : after ? 'added' : 'deleted';
    return { path: shown(pathText(path)), status, lines: lines.get(path) };
  });
  const findings = added
    .map(({ path, kind, line, masked, isOwn }) => ({ path: shown(path), kind, line, masked, isOwn }))
    .sort((a, b) => Number(b.isOwn) - Number(a.isOwn));
  return {
    files,
    findings,
    ownValues: added.flatMap(({ isOwn, value }) => (isOwn ? value : [])),
    seen,
    redactor,
  };
}

export function knowingSecrets(ports: TaskPorts, work: Work | undefined): TaskPorts {
  return { ...ports, redactor: alsoKnowing(ports.redactor, work?.seenSecrets) };
}

/** A secret that the touched files already held, such as a test's fixture, is not one that the patch adds. */
async function addedSecrets(
  edits: PathChange[],
  contentOf: ContentOf,
  redactor: Redactor,
): Promise<(Finding & { path: string })[]> {
  const earlier = edits.flatMap(({ path, before }) => (before ? [pathText(path), ...contentOf(before)] : []));
  const findings: (Finding & { path: string })[] = [];
  for (const edit of edits.filter(({ after }) => after)) {
    const path = pathText(edit.path);
    const [content = '', ...otherwise] = contentOf(edit.after);
    const secrets = [
      ...(await redactor.find(path, 'name')),
      ...(await redactor.find(content, path)),
      ...findingIn(`${content}\n${path}`, REMOVAL),
    ];
    for (const reading of otherwise) {
      const found = await redactor.find(reading, path);
      secrets.push(...found.filter(({ value }) => !content.includes(value)));
    }
    findings.push(...secrets.map((finding) => ({ ...finding, path })));
  }
  return absentFrom(earlier, findings);
}

function absentFrom<T extends Finding>(texts: string[], findings: T[]): T[] {
  return findings.filter(({ value }) => !texts.some((text) => text.includes(value)));
}
