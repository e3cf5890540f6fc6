import type { SubjectPayload } from '../intent/payload.ts';
import type { Flaw } from '../outcome/outcome.ts';
import type { RunReport } from '../outcome/report.ts';
import type { TreeCheck } from '../outcome/tree-check.ts';
import { type Attempt, flawIn, type Trials } from '../outcome/trials.ts';
import type { PolicyProblem } from '../policy/policy-problem.ts';
import { countText } from './result/tests.ts';
import { shortSha } from './text/format.ts';
import { cut, fenced, paragraphs, plain } from './text/markdown.ts';
import { quoted } from './text/quoted.ts';
import { findingsText } from './tree-check/result.ts';

const SETTINGS_BYTES = 6000;

export const PROPOSAL_NETWORK =
  'The commands that the agent proposes run in a sandbox, with no credential and only the hosts that an agent may ' +
  'reach. If they need others, Lathe shows them for an approval of their own.';

/** What approving a patch does, if that is to let settings reach new hosts. */
export function hostsApprovalText(payload: SubjectPayload): string | false {
  return (
    payload.type === 'publish' &&
    payload.hold.reasons.some(({ rule }) => rule === 'network') &&
    'Approving runs exactly the settings below, lets their setup reach any public address, and pushes them if they pass.'
  );
}

const UNCOUNTED =
  'Lathe could not count any tests, and a build alone would fare the same. Once merged, their passing is called ' +
  '"verified", so make sure that they run your tests.';

/** `title` follows a colon. `text` is plain, and is for the agent and for people alike. */
export const FLAWS: Record<Flaw, { title: string; text: string }> = {
  invalid: { title: 'the settings are not valid', text: 'The file is not valid, so nothing was run.' },
  fails: {
    title: 'the commands fail',
    text: 'Setup or a check failed or could not run, and no failed test was named.',
  },
  'tests-fail': {
    title: 'tests fail on the default branch',
    text: 'The tests ran on the default branch, and some of them failed.',
  },
  'no-test': {
    title: 'no test was seen to run',
    text: 'Nothing failed, but Lathe saw no test run, so that is no proof.',
  },
  'cannot-fail': {
    title: 'the checks cannot fail',
    text:
      'The test commands still pass when every tracked file is overwritten after setup, so that is no proof. ' +
      'They must hide no exit code, and a build belongs in `verify`.',
  },
};

/** Whether the present settings were found to do, so that no agent ran. */
export function wasNeedless({ outcome, agentSummary }: RunReport): boolean {
  return outcome.kind === 'already-verified' && agentSummary === undefined;
}

export function problemText({ line, key, message }: PolicyProblem): string {
  return `Line ${line}${key && `, ${key}`}: ${message}`;
}

/** The settings, and all that Lathe saw of them. */
export function attemptText({ settings, problems = [], check }: Attempt): string {
  return paragraphs(
    fenced(cut(settings.trimEnd() || '# the defaults', SETTINGS_BYTES, '\n…'), 'yaml'),
    check ? seenText(check) : fenced(cut(problems.join('\n'), 2000)),
  );
}

function seenText(check: TreeCheck): string {
  return paragraphs(check.tests && countText(check.tests), findingsText(check));
}

/** For the result. A pull request has the evidence of a proof, so that is only summed up. */
export function trialsText(
  { outcome, repairs, files, verification }: RunReport,
  { present, last }: Trials,
): string | undefined {
  if (files.total === 0 || !last) return paragraphs('**With the present settings**', seenText(present));
  if (verification?.wantedHosts) return undefined;
  if (['pushed', 'held', 'already-applied'].includes(outcome.kind)) return proofText(present, last);
  const flaw = flawIn(last.check);
  const notes = [
    outcome.kind !== 'unproven' && (flaw ? FLAWS[flaw].text : proofText(present, last)),
    repairs.rounds > 0 && `The agent was given ${repairs.rounds} round(s) of repair.`,
    repairs.stoppedBy && `Repair ended early: ${plain(cut(repairs.stoppedBy, 300))}`,
  ];
  return paragraphs(
    notes.filter(Boolean).join(' '),
    `**The last settings that Lathe tried,** on \`${shortSha(last.commit)}\``,
    attemptText(last),
  );
}

/** Why nothing is proposed, and what to do next. */
export function unprovenText(flaw: Flaw, { repairs, files }: RunReport): string {
  const next: Partial<Record<Flaw, string>> = {
    'tests-fail': repairs.saysFailureIsOld
      ? 'The agent says that the code is at fault, and not the settings. Mend those tests, and ask again.'
      : 'If they fail in CI too, mend them and ask again. If not, say what they need: `/lathe setup: <hints>`.',
    'no-test':
      'If you know of commands that run the tests, put them in `verify` yourself, where their exit code counts.',
  };
  return [
    files.total === 0 && 'The agent proposed no change.',
    FLAWS[flaw].text,
    next[flaw] ?? 'Ask again with `/lathe setup: <hints>`, or work on the file with `lathe check`.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** The description of the pull request. */
export function evidenceText({ present, last }: Trials, agentSummary: string | undefined): string {
  return paragraphs(
    '## What Lathe saw',
    last && proofText(present, last),
    last?.check && findingsText(last.check),
    agentSummary && paragraphs('## What the agent says', quoted(agentSummary)),
  );
}

export function proofText(present: Trials['present'], { commit, check }: Attempt): string {
  const flaw = flawIn(present);
  const [ran, ranBefore] = [check?.tests?.ran ?? 0, present.tests?.ran ?? 0];
  return [
    `Lathe ran these settings on \`${shortSha(commit)}\`, in a clean sandbox, and they ${ran ? 'verify it' : 'pass'}.`,
    'With every tracked file overwritten, the checks fail.',
    check?.tests ? countText(check.tests) : UNCOUNTED,
    flaw ? `With the present settings, ${FLAWS[flaw].title}.` : 'The present settings verify it too.',
    ran < ranBefore && `They run ${ranBefore} tests, so ${ranBefore - ran} would no longer run.`,
  ]
    .filter(Boolean)
    .join(' ');
}
