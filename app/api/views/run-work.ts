import type { CommandResult } from '../../../lib/domain/outcome/commands.ts';
import type { RunReport } from '../../../lib/domain/outcome/report.ts';
import { testsRecord } from '../../../lib/domain/outcome/verification.ts';
import { SHOWN_DIFF_CHARACTERS } from '../../../lib/task/pipeline/produce/patch.ts';
import type { RunDiff, RunVerification } from '../schemas/runs.ts';

/** From a run's report, or from its journal while it has none. */
export type WorkSoFar = Partial<
  Pick<RunReport, 'outcome' | 'archival' | 'files' | 'testEdits' | 'repairs' | 'setup' | 'verification'>
>;

export function diffOf({ files, outcome, archival }: WorkSoFar, diff: string | undefined): RunDiff {
  const lacksFiles =
    (outcome?.kind === 'handed-over' && outcome.obstacle === 'oversize') ||
    (archival?.kind === 'archived' && archival.patchLacks !== undefined);
  return {
    diff: diff ?? null,
    // A held patch is longer, and whole.
    is_cut: diff !== undefined && (lacksFiles || diff.length === SHOWN_DIFF_CHARACTERS),
    files: (files?.first ?? []).map(({ path, status, lines }) => ({
      path,
      status,
      added: lines?.added ?? null,
      removed: lines?.removed ?? null,
    })),
    file_count: files?.total ?? 0,
  };
}

export function verificationOf(
  { verification, setup, repairs, testEdits }: WorkSoFar,
  isRunning: boolean,
): RunVerification {
  return {
    status: verification?.status ?? (isRunning ? 'pending' : 'not_verified'),
    results:
      verification?.results.map((result) => ({
        ...commandOf(result),
        kind: result.kind ?? null,
        project: result.project ?? null,
      })) ?? [],
    without_patch: verification?.withoutPatch ?? null,
    ...testsRecord(verification),
    failed_setup: setup?.status === 'failed' ? commandOf(setup.failed) : null,
    repair_rounds: repairs?.rounds ?? 0,
    test_edits: testEdits?.first ?? [],
  };
}

function commandOf({
  command,
  failure,
  output,
  ms,
}: CommandResult): NonNullable<RunVerification['failed_setup']> {
  return { command, failure: failure ?? null, output, duration_ms: ms };
}
