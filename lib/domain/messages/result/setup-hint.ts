import type { RunReport } from '../../outcome/report.ts';
import type { NotVerifiedBecause, Verification } from '../../outcome/verification.ts';

/** Where the result is read. */
type Reader = 'github' | 'local';

export interface SetupFacts {
  isSetupBroken: boolean;
  notVerifiedBecause?: NotVerifiedBecause | null;
  withoutPatch?: Verification['status'] | null;
}

const HINTS: Record<Reader, string> = {
  github: 'comment `/lathe setup`: an agent works out the settings, and Lathe proves and proposes them.',
  local:
    'run `lathe check` to see what Lathe chose and try your own settings, or `lathe setup` to have an agent work them out.',
};

/** Points to the command that finds better settings, where those could help. */
export function setupHint(facts: SetupFacts, reader: Reader): string | undefined {
  const { isSetupBroken, notVerifiedBecause, withoutPatch } = facts;
  // If it passes without the patch, it was the patch that broke the setup.
  const isToMend = isSetupBroken && withoutPatch !== 'passed';
  if (isToMend || notVerifiedBecause === 'not_set_up') return `To mend the setup, ${HINTS[reader]}`;
  if (notVerifiedBecause && notVerifiedBecause !== 'tests_lost')
    return `If there are tests that Lathe has missed, ${HINTS[reader]}`;
  return withoutPatch === 'failed'
    ? `If the checks lack a tool, a service or a variable, ${HINTS[reader]}`
    : undefined;
}

export function setupHintFor({ setup, verification }: RunReport, reader: Reader): string | undefined {
  return setupHint({ ...verification, isSetupBroken: setup?.status === 'failed' }, reader);
}
