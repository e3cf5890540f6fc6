import type { CommandResult, UnreadyProject } from '../../outcome/commands.ts';
import type { RunReport } from '../../outcome/report.ts';
import {
  failureIn,
  failuresIn,
  type JudgedCheck,
  type TestEdit,
  testsRecord,
  type Verification,
} from '../../outcome/verification.ts';
import { duration, shortSha } from '../text/format.ts';
import { logExcerpt } from '../text/log-excerpt.ts';
import { bullets, code, cut, fenced, paragraphs, plain } from '../text/markdown.ts';
import { namesText, passedIn } from './checks.ts';
import { setupHintFor } from './setup-hint.ts';
import { alteredBy, countText, notVerifiedText, testLists } from './tests.ts';

const SHOWN_UNREADY = 3;

const WORDS: Record<Verification['status'], string> = {
  passed: 'verified',
  failed: 'verification failed',
  not_verified: 'not verified',
};

const WITHOUT_PATCH: Record<Verification['status'], string> = {
  passed: 'passes without the patch',
  failed: 'fails without the patch too',
  not_verified: 'has nothing to run without the patch',
};

export const TEST_EDITS: Record<TestEdit['edit'], string> = {
  deleted: 'deleted',
  fewer: 'has tests removed or skipped',
  config: 'changes how tests run',
  checks: 'changes how the code is linted, type-checked or built',
};

export function verdict(verification: Pick<Verification, 'status' | 'changedTests'> | undefined): string {
  const words = WORDS[verification?.status ?? 'not_verified'];
  return verification?.changedTests?.total ? `${words}, with changed tests` : words;
}

/** What Lathe ran and saw. A brief one leaves room for a patch. */
export function verificationText(report: RunReport, { isBrief }: { isBrief: boolean }): string {
  const { verification, repairs, setup, testEdits } = report;
  const failure = failureIn(verification);
  const outputBytes = isBrief ? 2000 : 6000;
  const most = isBrief ? 5 : 15;
  const passed = verification && passedIn(verification);
  const rounds = repairs.rounds > 0 && `The agent was given ${repairs.rounds} round(s) of repair.`;
  const notes = failure && [
    rounds,
    repairs.saysFailureIsOld && 'It says that the failure is old, and outside the request.',
    repairs.stoppedBy && `Repair ended early: ${plain(cut(repairs.stoppedBy, 300))}`,
  ];
  return paragraphs(
    verification && failure && failureText(verification, failure, outputBytes),
    verification &&
      furtherFailures(verification)
        .slice(0, most)
        .map((each) => furtherFailureText(each, 0))
        .join(' '),
    notes?.filter(Boolean).join(' '),
    verification?.status === 'passed' && [passedText(verification, most), rounds].filter(Boolean).join(' '),
    !verification &&
      report.files.total > 0 &&
      '**Not verified.** Lathe checks only a finished patch that could be pushed.',
    verification?.notVerifiedBecause &&
      `**Not verified.** ${notVerifiedText(verification.notVerifiedBecause, verification.tests)}`,
    ...unreadyIn(verification).map((each) =>
      paragraphs(`In setup, ${endingOf(each)}.`, outputOf(each, 1000)),
    ),
    verification?.status !== 'passed' && passed?.[0] && `Passed: ${namesText(passed, most)}.`,
    verification && testsText(verification, most),
    !failure && setup?.status === 'failed' && setupFailureText(setup.failed, outputBytes),
    setupHintFor(report, 'github'),
    testEdits.total > 0 &&
      `**The patch alters ${alteredBy(testEdits.first)}**\n\n${bullets(
        { ...testEdits, first: testEdits.first.slice(0, isBrief ? 5 : undefined) },
        ({ path, edit }) => `${code(cut(path, 150))}: ${TEST_EDITS[edit]}`,
      )}`,
  );
}

/** For the agent and for people alike. */
export function failureText(verification: Verification, failure: CommandResult, outputBytes: number): string {
  const { onto, withoutPatch } = verification;
  const head = withoutPatch && `\`${shortSha(onto)}\` ${WITHOUT_PATCH[withoutPatch]}.`;
  const sentences = [`**Verification failed:** ${endingOf(failure)}.`, beforeMergeText(verification) ?? head];
  return paragraphs(sentences.filter(Boolean).join(' '), outputOf(failure, outputBytes));
}

/** Those after the one that `failureText` tells of. */
export function furtherFailures(verification: Verification): JudgedCheck[] {
  return failuresIn(verification).slice(1);
}

export function furtherFailureText(failure: JudgedCheck, outputBytes: number): string {
  const before = failure.failsWithoutPatch ? ', and there is a failure without the patch too' : '';
  return paragraphs(
    `Also, ${endingOf(failure)}${before}.`,
    outputBytes > 0 && outputOf(failure, outputBytes),
  );
}

/** How the two sides of a merge that failed did on their own. */
export function beforeMergeText({ ofMerge: merge, withoutPatch }: Verification): string | undefined {
  if (!merge) return undefined;
  const failing = [withoutPatch === 'failed' && 'the branch', merge.baseFails && 'the base'].filter(Boolean);
  if (failing.length === 0) return 'Neither side failed before the merge.';
  const before = `The checks failed on ${failing.join(' and on ')} before the merge`;
  return merge.isCause ? `${before}, but more fails now.` : `${before}, and nothing more fails now.`;
}

export function testsText(verification: Verification, most: number): string {
  const lists = testLists(testsRecord(verification)).map(({ title, tests: { first, total } }) => {
    const lines = bullets({ first: first.slice(0, most), total }, ({ name, note }) =>
      [code(cut(name, 150)), note].filter(Boolean).join(': '),
    );
    return `**${title}**\n\n${lines}`;
  });
  return paragraphs(...lists);
}

export function setupFailureText(failure: CommandResult, outputBytes: number): string {
  return paragraphs(
    `**Setup failed,** so the agent started without the project's dependencies: ${endingOf(failure)}.`,
    outputOf(failure, outputBytes),
  );
}

/** The failures of setup that keep a patch from being verified. */
export function unreadyIn(verification: Verification | undefined): JudgedCheck[] {
  if (verification?.notVerifiedBecause !== 'not_set_up') return [];
  return (verification.oldFailures ?? []).filter(({ isSetup }) => isSetup).slice(0, SHOWN_UNREADY);
}

/** For the agent. */
export function unreadyText(unready: UnreadyProject[], outputBytes: number): string {
  const each = unready.map(({ project, failed }, at) =>
    paragraphs(
      `**Setup failed for ${code(project)},** so Lathe cannot run its checks, or verify a change to it: ${endingOf(failed)}.`,
      at < SHOWN_UNREADY && outputOf(failed, outputBytes),
    ),
  );
  return paragraphs(...each, each.length > 0 && 'Mend such a failure only if the request covers it.');
}

function passedText(verification: Verification, most: number): string {
  const { results, tests } = verification;
  const time = duration(results.reduce((sum, { ms }) => sum + ms, 0));
  const passed = `Lathe checked the result itself. Passed, in ${time}: ${namesText(passedIn(verification), most)}.`;
  return tests ? `${passed} ${countText(tests)}` : passed;
}

function endingOf({ command, failure }: CommandResult): string {
  return `${code(cut(command, 300))} ${failure}`;
}

function outputOf({ output }: CommandResult, bytes: number): string {
  return output && fenced(logExcerpt(output, bytes));
}
