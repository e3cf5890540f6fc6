import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Download } from '../../../domain/outcome/report.ts';
import { PATCH_FLAGS } from '../../../infra/git/diff.ts';
import { type GitDir, git } from '../../../infra/git/git.ts';
import { importPack } from '../../../infra/git/objects.ts';
import { editTree, listTree } from '../../../infra/git/trees.ts';
import { recall, type Work } from '../progress.ts';
import type { Journal } from '../task.ts';

/** Overrules the attributes among the files, which could leave some out of a tar file, or alter them. */
const EVERY_BYTE = '* -export-ignore -export-subst -text !eol -ident -working-tree-encoding -filter\n';

/** What of a run is on no branch, given what the archive lacks. */
export function downloadsOf(
  { change, records }: Work,
  lacks: { patch: boolean; records: boolean },
): Download[] {
  const offers: Record<Download, unknown> = {
    'patch.diff': lacks.patch && change,
    'left-out.tar': records.dropped ?? records.ignored,
    'records.tar': lacks.records,
  };
  return Download.options.filter((name) => offers[name]);
}

/** Makes a download from the saved work, so that nothing is stored twice. False if that has expired. */
export async function writeDownload(
  journal: Pick<Journal, 'read'>,
  name: Download,
  { path, searchPath }: { path: string; searchPath: string },
): Promise<boolean> {
  const [work, pack] = [await recall(journal, 'work'), await journal.read('pack')];
  if (!work || !pack) return false;
  const dir = { path: await mkdtemp(join(tmpdir(), 'lathe-download-')), searchPath };
  try {
    await git(dir, ['init', '--quiet', '--bare', '--template=']);
    await importPack(dir, pack, { strict: false });
    const { change, records } = work;
    if (name === 'left-out.tar') await writeTar(dir, [records.dropped, records.ignored], path);
    else if (name === 'records.tar') await writeTar(dir, [records.request, records.session], path);
    else if (!change) return false;
    else await git(dir, ['diff-tree', ...PATCH_FLAGS, `--output=${path}`, change.before, change.after]);
    return true;
  } finally {
    await rm(dir.path, { recursive: true, force: true });
  }
}

async function writeTar(dir: GitDir, trees: (string | undefined)[], path: string): Promise<void> {
  await mkdir(join(dir.path, 'info'));
  await writeFile(join(dir.path, 'info', 'attributes'), EVERY_BYTE);
  const files = await Promise.all(trees.map((tree) => (tree ? listTree(dir, tree) : [])));
  await git(dir, [
    'archive',
    '--format=tar',
    `--output=${path}`,
    await editTree(dir, undefined, files.flat()),
  ]);
}
