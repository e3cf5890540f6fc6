import { recordPage } from '../../domain/messages/evaluation.ts';
import { EvalRecord } from '../../domain/outcome/evaluation.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { listFolders } from '../../infra/git/listing.ts';
import { readFiles } from '../../infra/git/objects.ts';
import { file } from '../../infra/git/trees.ts';
import { amendControl, type ControlBranch } from '../../task/archive/amend.ts';
import { EVALS } from '../../task/archive/retention.ts';
import { json } from '../../task/pipeline/record/task-files.ts';
import { parseJsonObject } from '../../util/json.ts';
import { isComparison, nextAttempt, numberAttempts } from './verdict/attempts.ts';
import { compare } from './verdict/verdict.ts';

const RECORDS = `${EVALS}/runs`;

/**
 * Records an eval with its verdict. That is done before its first trial too, which takes its number among
 * the attempts: so it counts however it ends, and two that start at once get two numbers. Safe to repeat.
 */
export async function keepRecord(
  control: ControlBranch,
  given: Omit<EvalRecord, 'schema_version' | 'comparison'>,
  stage: 'start' | 'end',
): Promise<{ record: EvalRecord; commit: string; path: string }> {
  const path = `${RECORDS}/${given.id}`;
  let record: EvalRecord = { schema_version: 1, ...given };
  const subject = `${stage === 'start' ? 'Start' : 'Record'} the eval ${given.id}`;
  const commit = await amendControl(control, subject, async (tip) => {
    if (isComparison(given)) {
      const records = await readRecords(control.mirror, tip);
      const attempt = records.find(({ id }) => id === given.id)?.plan.attempt;
      const plan = { ...given.plan, attempt: attempt ?? nextAttempt(records, given.plan) };
      record = { ...record, plan, comparison: stage === 'end' ? compare(plan, given.pairs) : undefined };
    }
    return [file(`${path}/run.json`, json(record)), file(`${path}/comparison.md`, recordPage(record))];
  });
  return { record, commit, path };
}

/** Newest first, each judged in the light of the others. A folder in some other format is passed over. */
export async function readRecords(dir: GitDir, controlSha: string): Promise<EvalRecord[]> {
  const folders = await listFolders(dir, controlSha, [RECORDS]);
  const paths = folders.map(({ id }) => `${id}:run.json`);
  const files = await readFiles(dir, paths);
  const records = files.flatMap(
    (bytes) => EvalRecord.safeParse(parseJsonObject(new TextDecoder().decode(bytes))).data ?? [],
  );
  return numberAttempts(records).sort((a, b) => b.startedAt.localeCompare(a.startedAt));
}
