import { makesPatch, runsAgent } from '../../commands/table.ts';
import { repliesText } from '../../feedback/result-text.ts';
import type { FollowUp, TaskPayload } from '../../intent/intent.ts';
import type { ChangedFile, RunReport } from '../../outcome/report.ts';
import { absentServerNotes, absentServersText } from '../mcp.ts';
import { type PullNotes, pullNotesText } from '../pull/notes.ts';
import { trialsText, wasNeedless } from '../setup.ts';
import { linksOf } from '../text/file-links.ts';
import { duration, shellWord } from '../text/format.ts';
import { bullets, code, cut, fenced, paragraphs, pathText, plain, table } from '../text/markdown.ts';
import { quoted } from '../text/quoted.ts';
import { checkHint } from '../tree-check/result.ts';
import { applyingCommand, droppedText, keptText, leftOutNotes, type RunPlace } from './left-out.ts';
import { missingNotes, missingText } from './missing-content.ts';
import { blockedBecause, blockedText } from './network.ts';
import { outcomeText } from './outcome.ts';
import { costText, receiptText } from './receipt.ts';
import {
  absentServiceNotes,
  absentServicesText,
  guessedServicesText,
  servicesOf,
  startedText,
} from './services.ts';
import { toolNotes, toolsOf, toolsText } from './tools.ts';
import { unreadInstructionNotes, unreadInstructionsText } from './unread-instructions.ts';
import { verdict, verificationText } from './verification.ts';

/** The description of a finished run. A brief one leaves room for the patch beside it. */
export function resultText(
  report: RunReport,
  payload: TaskPayload,
  { followUp, isBrief, place }: { followUp: FollowUp | undefined; isBrief: boolean; place: RunPlace },
): string {
  const { agentSummary, files, outcome } = report;
  if (outcome.kind === 'checked')
    return paragraphs(
      outcomeText(report, payload),
      checkHint(outcome.check, '/lathe setup'),
      closingText(report, payload),
    );
  const dropped = { ...report.dropped, first: report.dropped.first.slice(0, isBrief ? 5 : undefined) };
  const isSaidElsewhere =
    outcome.kind === 'answered' || outcome.kind === 'planned' || followUp?.kind === 'review';
  return paragraphs(
    outcomeText(report, payload),
    followUp && followUpText(followUp, outcome.kind === 'reviewed', payload),
    ...(report.commitNotes ?? []).map(plain),
    report.trials ? trialsText(report, report.trials) : verificationText(report, { isBrief }),
    applyText(report, payload),
    agentSummary &&
      !isSaidElsewhere &&
      `**The agent says**\n\n${quoted(agentSummary, isBrief ? 1500 : undefined, linksOf(report, payload))}`,
    repliesText(report, payload.target.url, linksOf(report, payload)),
    files.total > 0 && !isBrief && `**Files**\n\n${bullets(files, fileLine)}`,
    droppedText(dropped),
    toolsText(toolsOf(report), isBrief ? 3 : 10),
    missingText(report.missingContent, isBrief ? 3 : 10),
    unreadInstructionsText(report, isBrief ? 3 : 10),
    keptText(report, place),
    absentServersText(report.absentServers, isBrief),
    guessedServicesText(report),
    absentServicesText(servicesOf(report), isBrief),
    blockedText({ first: report.blocked.slice(0, isBrief ? 3 : 10), total: report.blocked.length }),
    closingText(report, payload),
  );
}

function closingText(report: RunReport, payload: TaskPayload): string {
  const { archival } = report;
  return paragraphs(
    factsTable(report, payload),
    hadAgent(report, payload) && receiptText(report.spending, payload.limits.budgetUsd),
    report.sandbox === 'none' && '> [!WARNING]\n> The agent ran without a sandbox (`LATHE_SANDBOX=none`).',
    archival.kind === 'pending' &&
      `The run is not archived yet. Lathe keeps it, and keeps trying:\n\n${fenced(cut(archival.reason, 1500))}`,
  );
}

export function hadAgent(report: RunReport, { command }: TaskPayload): boolean {
  return runsAgent(command) && !report.merge?.isGitsOwn && !wasNeedless(report);
}

function followUpText(followUp: FollowUp, isReview: boolean, { thread, isNewBranch }: TaskPayload): string {
  if (followUp.kind === 'not-updated') return pullNotesText(followUp);
  if (followUp.kind === 'pull-request') {
    const { number, url } = followUp;
    return paragraphs(
      number !== thread.number && `The work is in [pull request #${number}](${url}).`,
      pullNotesText(followUp),
    );
  }
  if (followUp.kind === 'review') {
    const repeats =
      followUp.repeats > 0 ? ` ${followUp.repeats} that an earlier review made are not repeated.` : '';
    const next = followUp.posted > 0 ? ' Comment `/lathe process` to have them mended.' : '';
    return `[The review](${followUp.url}) has ${followUp.posted} new finding(s).${repeats}${next}`;
  }
  const forPull = isNewBranch
    ? 'Open one from the branch yourself.'
    : 'If the branch has one, its description may be out of date. If not, open one yourself.';
  const next = isReview ? 'Its findings are in the archive.' : forPull;
  return paragraphs(
    `GitHub refused the ${isReview ? 'review' : 'pull request'}. ${next}`,
    fenced(cut(followUp.reason, 1500)),
  );
}

/** What a status comment would say beside the result, as plain text. */
export function notesOn(report: RunReport, pull?: PullNotes): string[] {
  return [
    ...(report.commitNotes ?? []),
    ...(pull?.notes ?? []),
    ...leftOutNotes(report),
    ...toolNotes(toolsOf(report)),
    ...missingNotes(report.missingContent),
    ...unreadInstructionNotes(report),
    ...absentServerNotes(report.absentServers),
    ...absentServiceNotes(servicesOf(report)),
    ...report.blocked.map((host) => `Lathe blocked ${host.host}, which ${blockedBecause(host)}`),
  ];
}

function applyText(report: RunReport, payload: TaskPayload): string | undefined {
  const command = applyCommand(report, payload);
  const lead = `To apply the agent's work, run this at the root of a checkout of the ${report.trials ? 'default ' : ''}branch:`;
  return command && paragraphs(lead, fenced(command, 'sh'));
}

export function applyCommand(report: RunReport, { repository, policy }: TaskPayload): string | undefined {
  const fetch = ['git fetch', shellWord(repository.cloneUrl), shellWord(policy.archive.branch)];
  return applyingCommand(report, (branches) => [...fetch, ...branches].join(' '));
}

function fileLine(file: ChangedFile): string {
  return `${pathText(file.path)} ${changeText(file)}`;
}

export function changeText({ status, lines }: ChangedFile): string {
  const counts = lines ? `+${lines.added} −${lines.removed}` : 'binary';
  return status === 'modified' ? counts : `${status}, ${counts}`;
}

function factsTable(report: RunReport, payload: TaskPayload): string {
  const { spending, durationMs, archival, verification, setup } = report;
  const services = startedText(servicesOf(report).started);
  const cells = {
    ...(makesPatch(payload.command) && !report.trials && { Verification: verdict(verification) }),
    ...(setup && setup.status !== 'none' && !report.trials && { Setup: setup.status }),
    ...(services && { Services: services }),
    Runner: hadAgent(report, payload) ? code(payload.runner) : 'none',
    Cost: costText(spending),
    Time: duration(durationMs),
    Archive:
      archival.kind === 'archived'
        ? `[\`${archival.path.split('/').at(-1)}\`](${payload.repository.htmlUrl}/tree/${archival.commit}/${archival.path})`
        : 'pending',
  };
  return table([Object.keys(cells), Object.values(cells)]);
}
