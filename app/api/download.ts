import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import type { Run } from '../../lib/domain/intent/intent.ts';
import { Refusal } from '../../lib/domain/intent/refusal.ts';
import type { Download } from '../../lib/domain/outcome/report.ts';
import { writeDownload } from '../../lib/task/pipeline/record/downloads.ts';
import type { ApiContext } from './context.ts';

/** Through a file, so that a slow reader holds no memory. It is deleted as soon as it is open. */
export async function openDownload(
  { store, settings: { searchPath } }: ApiContext,
  run: Run,
  name: Download,
): Promise<Readable> {
  if (!run.report?.archival.downloads?.includes(name))
    throw new Refusal('NOT_FOUND', `This run has no ${name}. Its \`downloads\` lists what it has.`);
  const folder = await mkdtemp(join(tmpdir(), 'lathe-download-'));
  try {
    const path = join(folder, name);
    if (!(await writeDownload(store.journal(run), name, { path, searchPath })))
      throw new Refusal('NOT_FOUND', `This run's ${name} has expired.`);
    return (await open(path)).createReadStream();
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
