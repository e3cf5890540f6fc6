import { parseJsonObject } from '../config/json.ts';
import { amendControl, type ControlBranch } from '../control-branch/amend.ts';
import { EVALS } from '../control-branch/retention.ts';
import type { GitDir } from '../git/git.ts';
import { listFolders } from '../git/listing.ts';
import { readFiles } from '../git/objects.ts';
import { file } from '../git/trees.ts';
import { recordPage } from '../messages/evaluation.ts';
import { EvalRecord } from '../outcome/evaluation.ts';
import { json } from '../task/task-files.ts';

const RECORDS = `${EVALS}/runs`;

/** Each eval has a folder of its own, so none collides with another. Safe to repeat. */
export async function keepRecord(
  control: ControlBranch,
  record: EvalRecord,
): Promise<{ commit: string; path: string }> {
  const path = `${RECORDS}/${record.id}`;
  const files = [file(`${path}/run.json`, json(record)), file(`${path}/comparison.md`, recordPage(record))];
  return { path, commit: await amendControl(control, `Record the eval ${record.id}`, async () => files) };
}

/** Newest first. A folder in some other format is passed over. */
export async function readRecords(dir: GitDir, controlSha: string): Promise<EvalRecord[]> {
  const folders = await listFolders(dir, controlSha, [RECORDS]);
  return (
    await readFiles(
      dir,
      folders.map(({ id }) => `${id}:run.json`),
    )
  )
    .flatMap((bytes) => EvalRecord.safeParse(parseJsonObject(new TextDecoder().decode(bytes))).data ?? [])
    .sort((a, b) => b.startedAt.localeCompare(a.startedAt));
}
