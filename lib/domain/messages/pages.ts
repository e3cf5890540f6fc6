import type { ButtonAction } from '../commands/command.ts';
import { statusMarkers } from '../feedback/result-text.ts';
import { isTask, type SubjectIntent, type TaskIntent } from '../intent/intent.ts';
import { inputPreview } from './approval.ts';
import { type Live, marker, statusText, statusTitle } from './status.ts';
import { cut, fenceable, fenced, paragraphs } from './text/markdown.ts';
import { PREVIEW_BYTES } from './text/preview.ts';
import { triedPreview } from './tree-check/approval.ts';

export const BUTTONS: Record<ButtonAction, { label: string; description: string }> = {
  approve: { label: 'Approve', description: 'Allow exactly what is shown here' },
  reject: { label: 'Reject', description: 'End this request' },
  cancel: { label: 'Cancel', description: 'Stop this request' },
  retry: { label: 'Retry', description: 'Ask again, for the current commit' },
};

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
  if (task.state === 'awaiting_approval' && task.payload.tried)
    return { text, preview: triedPreview(task.payload.tried) };
  // An issue has no check run to show it, and GitHub may refuse a pull request's.
  const input = task.state === 'awaiting_approval' && !live.hasCheck && inputPreview(task, live.publicUrl);
  return { text, preview: input ? folded('What the agent is given', input) : undefined };
}

/** The check run's own page: before the run, exactly what is being approved; after it, the diff. */
export function checkPage(intent: SubjectIntent, { diff, publicUrl }: Live): string | undefined {
  if (diff) return `### The patch\n\n${diffBlock(diff)}`;
  if (isTask(intent) && intent.payload.tried)
    return `### The settings to try\n\n${triedPreview(intent.payload.tried)}`;
  const input = isTask(intent) && inputPreview(intent, publicUrl);
  return input ? `### What the agent is given\n\n${input}` : undefined;
}

function diffBlock(diff: string): string {
  return fenced(cut(fenceable(diff), PREVIEW_BYTES, '\n… (cut short: too long for this page)'), 'diff');
}

function folded(title: string, content: string): string {
  return `<details><summary>${title}</summary>\n\n${content}\n\n</details>`;
}
