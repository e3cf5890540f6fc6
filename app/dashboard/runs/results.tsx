import { keepPreviousData, type UseQueryResult, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { z } from 'zod';
import { alteredBy } from '../../../lib/domain/messages/result/tests.ts';
import { type Run, RunDiff, RunVerification } from '../../api/schemas/runs.ts';
import { path, read } from '../api/client.ts';
import { count, duration, words } from '../text/format.ts';
import { Badge } from '../ui/badge.tsx';
import { Diff } from '../ui/diff.tsx';
import { Bullets } from '../ui/facts.tsx';
import { Card } from '../ui/page.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Output, Text } from '../ui/text.tsx';
import { SetupHint, Tests } from './tests.tsx';

const TEST_EDITS = {
  deleted: 'was deleted',
  fewer: 'has fewer tests',
  config: 'changes how tests run',
  checks: 'changes how the code is linted, type-checked or built',
};

/** These can be large, and change only when the run moves on. */
function useResult<T>(schema: z.ZodType<T>, { id, status, step }: Run, part: string): UseQueryResult<T> {
  return useQuery({
    queryKey: [part, id, status, step],
    queryFn: () => read(schema, path`/api/runs/${id}/${part}`),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

export function Changes({ run }: { run: Run }): ReactNode {
  const query = useResult(RunDiff, run, 'diff');
  const files = query.data?.file_count;
  return (
    <Card title="Diff" aside={files ? count(files, 'file') : undefined} isFlush>
      <Loaded query={query}>
        {(changes) => (
          <>
            {changes.diff && (
              <Diff diff={changes.diff} trueCounts={changes.is_cut ? changes.files : undefined} />
            )}
            {(!changes.diff || changes.is_cut) && (
              <div className="card-body">
                <p className="muted">{whyIncomplete(changes, run)}</p>
                <Bullets items={changes.files.map(fileLine)} total={changes.file_count} />
              </div>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function fileLine({ path, status, added, removed }: RunDiff['files'][number]): string {
  return `${path} (${status}, ${added === null ? 'binary' : `+${added} −${removed}`})`;
}

function whyIncomplete({ is_cut, file_count }: RunDiff, { finished_at }: Run): string {
  if (is_cut) return 'The diff is too long to show in full. It touches:';
  if (file_count > 0) return 'The diff is not kept here. It touches:';
  return finished_at ? 'This run left no patch.' : 'The diff appears once the agent has finished.';
}

export function Verification({ run }: { run: Run }): ReactNode {
  const query = useResult(RunVerification, run, 'verification');
  const pending = run.makes_patch
    ? 'Lathe runs the checks itself once the agent has finished.'
    : 'The results appear once all the checks have run.';
  return (
    <Card title="Verification" aside={query.data && <Badge status={query.data.status} />}>
      <Loaded query={query}>
        {({ status, results, failed_setup, without_patch, repair_rounds, test_edits, ...tests }) => (
          <>
            {failed_setup && <Check {...failed_setup} failure={`Setup: ${failed_setup.failure}`} />}
            {results.map((result, index) => (
              <Check key={index} {...result} />
            ))}
            {results.length + tests.old_failures.total === 0 && (
              <p className="muted">{status === 'pending' ? pending : 'Lathe ran no checks.'}</p>
            )}
            <Tests {...tests} hasPatch={run.mode !== 'check' && run.mode !== 'setup'} />
            {without_patch && <p>The same commit without the patch: {words(without_patch).toLowerCase()}.</p>}
            <SetupHint
              isSetupBroken={failed_setup !== null}
              notVerifiedBecause={tests.not_verified_because}
              withoutPatch={without_patch}
            />
            {repair_rounds > 0 && <p>The agent had {count(repair_rounds, 'round')} of repair.</p>}
            {test_edits.length > 0 && (
              <Notice tone="waiting" title={`The patch may weaken ${alteredBy(test_edits)}`}>
                <Bullets items={test_edits.map((test) => `${test.path} ${TEST_EDITS[test.edit]}`)} />
              </Notice>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Check({
  command,
  failure,
  output,
  duration_ms,
}: NonNullable<RunVerification['failed_setup']>): ReactNode {
  return (
    <details open={failure !== null}>
      <summary>
        <code>
          <Text>{command}</Text>
        </code>{' '}
        <span className={`toned ${failure ? 'bad' : 'good'}`}>
          <Text>{failure ?? 'passed'}</Text>
        </span>{' '}
        <span className="muted">in {duration(duration_ms)}</span>
      </summary>
      <Output>{output}</Output>
    </details>
  );
}
