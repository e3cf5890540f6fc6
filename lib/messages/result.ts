import type { Sequel, TaskPayload } from '../intent/intent.ts';
import type { ChangedFile, DroppedEdit, RunReport } from '../outcome/report.ts';
import { duration, shellWord } from './format.ts';
import { bullets, code, cut, fenced, paragraphs, table } from './markdown.ts';
import { blockedBecause, blockedText } from './network.ts';
import { outcomeText, pathText } from './outcome.ts';
import { quoted } from './quoted.ts';
import { costText, receiptText } from './receipt.ts';
import { verdict, verificationText } from './verification.ts';

const DROPPED_BECAUSE: Record<DroppedEdit['because'], string> = {
  filtered: 'a filtered path',
  lfs: 'belongs in Git LFS',
  'too-large': 'too large to keep',
};

/** The account of a finished run. A brief one leaves room for the patch beside it. */
export function resultText(
  report: RunReport,
  payload: TaskPayload,
  { sequel, isBrief }: { sequel: Sequel | undefined; isBrief: boolean },
): string {
  const { agentSummary, files, archival, outcome } = report;
  const dropped = { ...report.dropped, first: report.dropped.first.slice(0, isBrief ? 5 : undefined) };
  const isSaidElsewhere =
    outcome.kind === 'answered' || outcome.kind === 'planned' || sequel?.kind === 'review';
  return paragraphs(
    outcomeText(report, payload),
    sequel && sequelText(sequel, outcome.kind === 'reviewed'),
    verificationText(report, { isBrief }),
    applyText(report, payload),
    agentSummary &&
      !isSaidElsewhere &&
      `**The agent says**\n\n${quoted(agentSummary, isBrief ? 1500 : undefined)}`,
    files.total > 0 && !isBrief && `**Files**\n\n${bullets(files, fileLine)}`,
    droppedText(dropped),
    blockedText({ first: report.blocked.slice(0, isBrief ? 3 : 10), total: report.blocked.length }),
    factsTable(report, payload),
    payload.command !== 'undo' && receiptText(report.spending, payload.limits.budgetUsd),
    report.sandbox === 'none' && '> [!WARNING]\n> The agent ran without a sandbox (`LATHE_SANDBOX=none`).',
    archival.kind === 'pending' &&
      `The run is not archived yet. Lathe keeps it, and keeps trying:\n\n${fenced(cut(archival.reason, 1500))}`,
  );
}

function sequelText(sequel: Sequel, isReview: boolean): string {
  if (sequel.kind === 'pull-request')
    return `The work is in [pull request #${sequel.number}](${sequel.url}).`;
  if (sequel.kind === 'review') {
    const repeats =
      sequel.repeats > 0 ? ` ${sequel.repeats} that an earlier review made are not repeated.` : '';
    const next = sequel.posted > 0 ? ' Comment `/lathe process` to have them mended.' : '';
    return `[The review](${sequel.url}) has ${sequel.posted} new finding(s).${repeats}${next}`;
  }
  const next = isReview ? 'Its findings are in the archive.' : 'Open one from the branch yourself.';
  return paragraphs(
    `GitHub refused the ${isReview ? 'review' : 'pull request'}. ${next}`,
    fenced(cut(sequel.reason, 1500)),
  );
}

/** What a status comment would say beside the result, as plain text. */
export function notesOn({ dropped, blocked }: RunReport): string[] {
  const more = dropped.total - dropped.first.length;
  return [
    ...dropped.first.map(
      ({ path, because }) => `The edit of ${path} was left out: ${DROPPED_BECAUSE[because]}.`,
    ),
    ...(more > 0 ? [`So were ${more} more.`] : []),
    ...blocked.map((host) => `Lathe blocked ${host.host}, which ${blockedBecause(host)}`),
  ];
}

export function droppedText(dropped: RunReport['dropped']): string | undefined {
  const list = bullets(dropped, ({ path, because }) => `${pathText(path)}: ${DROPPED_BECAUSE[because]}`);
  return dropped.total > 0 ? `**Edits left out**\n\n${list}` : undefined;
}

function applyText(report: RunReport, payload: TaskPayload): string | undefined {
  const command = applyCommand(report, payload);
  const lead = "To apply the agent's work, run this at the root of a checkout of the branch:";
  return command && paragraphs(lead, fenced(command, 'sh'));
}

/** Git's name for a patch that is archived and not on the branch. */
export function archivedPatch({ outcome, archival }: RunReport): string | undefined {
  if (['pushed', 'already-applied', 'needs-input'].includes(outcome.kind)) return undefined;
  if (archival.kind !== 'archived' || !archival.hasPatch) return undefined;
  return `${archival.commit}:${archival.path}/patches/export.diff`;
}

export function applyCommand(report: RunReport, { repository, policy }: TaskPayload): string | undefined {
  const patch = archivedPatch(report);
  const fetch = `git fetch ${shellWord(repository.cloneUrl)} ${shellWord(policy.archive.branch)}`;
  return patch && `${fetch} && git cat-file blob ${patch} | git apply --3way`;
}

function fileLine(file: ChangedFile): string {
  return `${pathText(file.path)} ${changeText(file)}`;
}

export function changeText({ status, lines }: ChangedFile): string {
  const counts = lines ? `+${lines.added} −${lines.removed}` : 'binary';
  return status === 'modified' ? counts : `${status}, ${counts}`;
}

function factsTable(
  { spending, durationMs, archival, verification, setup }: RunReport,
  payload: TaskPayload,
): string {
  const cells = {
    ...(!['plan', 'ask', 'review', 'learn', 'curate', 'eval'].includes(payload.command) && {
      Verification: verdict(verification),
    }),
    ...(setup && setup.status !== 'none' && { Setup: setup.status }),
    Runner: payload.command === 'undo' ? 'none' : code(payload.runner),
    Cost: costText(spending),
    Time: duration(durationMs),
    Archive:
      archival.kind === 'archived'
        ? `[\`${archival.path.split('/').at(-1)}\`](${payload.repository.htmlUrl}/tree/${archival.commit}/${archival.path})`
        : 'pending',
  };
  return table([Object.keys(cells), Object.values(cells)]);
}
