import type { ButtonAction } from '../commands/command.ts';
import { statusMarkers } from '../feedback/result-text.ts';
import { isTask, type SubjectIntent, type TaskIntent } from '../intent/intent.ts';
import type { TaskPayload } from '../intent/payload.ts';
import type { RunReport } from '../outcome/report.ts';
import { inputPreview } from './approval.ts';
import { defused } from './commit-message.ts';
import { improvementText } from './improvement.ts';
import { droppedText } from './left-out.ts';
import { type Live, marker, person, statusText, statusTitle } from './status.ts';
import { cut, fenceable, fenced, oneLine, paragraphs } from './text/markdown.ts';
import { PREVIEW_BYTES } from './text/preview.ts';
import { quoted } from './text/quoted.ts';
import { verdict } from './verification.ts';

export const BUTTONS: Record<ButtonAction, { label: string; description: string }> = {
  approve: { label: 'Approve', description: 'Allow exactly what is shown here' },
  reject: { label: 'Reject', description: 'End this request' },
  cancel: { label: 'Cancel', description: 'Stop this request' },
  retry: { label: 'Retry', description: 'Ask again, for the current commit' },
};

const PULL_BODY_BYTES = 40_000;

export const MOVED_ON = {
  title: 'Moved to a newer commit',
  summary: 'This request goes on there.',
  buttons: [],
};

/** `preview` is what an approval would cover. It was redacted at its source, and must be posted as it is. */
export function statusComment(task: TaskIntent, live: Live): { text: string; preview?: string } {
  const text = paragraphs(
    `${marker(task.id)}${task.run ? statusMarkers(task.run) : ''}\n### Lathe: ${statusTitle(task, live.gate)}`,
    statusText(task, live),
  );
  if (task.state === 'blocked' && live.diff)
    return { text, preview: folded('The patch', diffBlock(live.diff)) };
  // An issue has no check run to show it, and GitHub may refuse a pull request's.
  const input = task.state === 'awaiting_approval' && !live.hasCheck && inputPreview(task.payload);
  return { text, preview: input ? folded('What the agent is given', input) : undefined };
}

/** The check run's own page: before the run, exactly what is being approved; after it, the diff. */
export function checkPage(intent: SubjectIntent, { diff }: Live): string | undefined {
  if (diff) return `### The patch\n\n${diffBlock(diff)}`;
  const input = isTask(intent) && inputPreview(intent.payload);
  return input ? `### What the agent is given\n\n${input}` : undefined;
}

/** The pull request for a branch of Lathe's own. Only its first line may close anything. */
export function pullRequestFor(
  { source, input, direct, requester }: PushedWork,
  { agentSummary, improvement, verification, dropped }: RunReport,
): { head: string; base: string; title: string; body: string } {
  const branches = { head: source.head.branch, base: source.base.branch };
  const requested = requester
    ? `Requested by ${person(requester)}`
    : `Made with \`lathe task issue ${source.id}\``;
  const more = 'For more changes, comment `/lathe process <instructions>` here';
  const says = agentSays(agentSummary);
  if (improvement) {
    return {
      ...branches,
      title: pullTitle(`Harness: ${input.instructions}`),
      body: paragraphs(
        `${requested} in #${source.id}. Once merged, this changes what every later agent is told.`,
        improvementText(improvement),
        agentSummary !== improvement.hypothesis && says,
        `${more}.`,
      ),
    };
  }
  const next = requester ? ` ${more}${direct ? '' : ' or on the issue'}.` : '';
  return {
    ...branches,
    title: pullTitle(direct?.pullTitle ?? input.title),
    body: paragraphs(
      direct ? direct.pullBody && quoted(direct.pullBody, PULL_BODY_BYTES) : `Closes #${source.id}.`,
      says,
      direct && droppedText(dropped),
      `${requested}. First commit: ${verdict(verification)}.${next}`,
    ),
  };
}

/** Work on a branch of Lathe's own. A local command's has no `requester`, since whoever ran it is the author. */
interface PushedWork extends Pick<TaskPayload, 'direct'> {
  source: { id: string; head: { branch: string }; base: { branch: string } };
  input: { title: string; instructions: string };
  requester?: string;
}

function pullTitle(text: string): string {
  return cut(defused(oneLine(text)), 240);
}

function agentSays(summary: string | undefined): string | undefined {
  return summary && `**The agent says**\n\n${quoted(summary)}`;
}

function diffBlock(diff: string): string {
  return fenced(cut(fenceable(diff), PREVIEW_BYTES, '\n… (cut short: too long for this page)'), 'diff');
}

function folded(title: string, content: string): string {
  return `<details><summary>${title}</summary>\n\n${content}\n\n</details>`;
}
