import type { Steering } from '../commands/command.ts';
import { type Intent, LATHE } from '../intent/intent.ts';
import { approverOf, expiryOf, lastTransition } from '../intent/lifecycle.ts';
import type { State } from '../intent/states.ts';
import { dollars, duration, moment, shortSha } from './format.ts';
import { code, cut, fenced, paragraphs, plain } from './markdown.ts';
import { outcomeTitle } from './outcome.ts';
import { resultText } from './result.ts';

const TITLES: Record<State, string> = {
  proposed: 'Received',
  classified: 'Received',
  awaiting_approval: 'Waiting for approval',
  approved: 'Approved, waiting for a worker',
  running: 'Running',
  waiting_for_input: 'Waiting for an answer',
  blocked: 'Held',
  completed: 'Completed',
  failed: 'Failed',
  rejected: 'Rejected',
  canceled: 'Canceled',
};

/** Two texts of this size fit GitHub's 65,535 bytes for a check run's page. */
export const INPUT_BYTES = 30_000;

export const BUTTONS: Record<Steering, { label: string; description: string }> = {
  approve: { label: 'Approve', description: 'Run the agent on this commit' },
  reject: { label: 'Reject', description: 'End this request without a run' },
  cancel: { label: 'Cancel', description: 'Stop this request' },
  retry: { label: 'Retry', description: 'Ask again, for the current commit' },
};

export const MOVED_ON = {
  title: 'Moved to a newer commit',
  summary: 'This request goes on there.',
  buttons: [],
};

export function marker(key: string): string {
  return `<!-- lathe:${key} -->`;
}

export function checkName({ payload }: Intent): string {
  return `Lathe / ${payload.command}`;
}

export function statusTitle({ state, run }: Intent): string {
  return run?.report && state !== 'canceled' ? outcomeTitle(run.report) : TITLES[state];
}

export function statusComment(intent: Intent): string {
  return paragraphs(`${marker(intent.id)}\n### Lathe: ${statusTitle(intent)}`, statusText(intent));
}

export function statusText(intent: Intent): string {
  const report = intent.run?.report;
  const approver = approverOf(intent);
  const people = [
    `requested by ${person(intent.requester)}`,
    ...(approver ? [`approved by ${person(approver)}`] : []),
  ];
  return paragraphs(
    stateText(intent),
    report && resultText(report, intent.payload),
    `<sub>${[code(intent.id), ...people].join(' · ')}</sub>`,
  );
}

/** The check run's own page: before the run, exactly what is being approved; after it, the diff. */
export function checkPage({ payload }: Intent, diff: string | undefined): string {
  if (diff) return `### The agent's change\n\n${page(diff, 'diff')}`;
  const { instructions, title, description, hadHiddenText } = payload.input;
  return paragraphs(
    '### What the agent is given',
    instructions ? page(instructions) : 'No instructions: it carries out the description.',
    "The pull request's title and description:",
    page(`${title}\n\n${description}`.trim()),
    hadHiddenText && 'Text that GitHub does not show, such as HTML comments, was left out.',
    `It also gets the code at \`${shortSha(payload.headSha)}\`, the harness, and the base branch's ` +
      '`CLAUDE.md` and `AGENTS.md`. It gets no other comment.',
  );
}

export function person(actor: string): string {
  return actor === LATHE ? 'Lathe' : `@${actor}`;
}

function stateText(intent: Intent): string | undefined {
  const { actor, reason } = lastTransition(intent);
  const ending = actor === LATHE ? `This request ended because ${plain(cut(reason, 1000))}.` : undefined;
  const given = reason ? `: ${plain(cut(reason, 500))}` : '.';
  switch (intent.state) {
    case 'awaiting_approval':
      return approvalText(intent);
    case 'approved':
      return 'It starts when a worker is free, and any earlier run on this pull request has ended.';
    case 'running':
      return `${code(intent.payload.runner)} is working on \`${shortSha(intent.payload.headSha)}\`. Comment \`/lathe cancel\` to stop it.`;
    case 'rejected':
      return `Rejected by ${person(actor)}${given}\n\nNo agent ran.`;
    case 'canceled':
      return paragraphs(
        ending ?? `Canceled by ${person(actor)}${given}`,
        'Nothing was pushed. Press **Retry** on the check run, or comment `/lathe retry`, to ask again.',
      );
    case 'failed':
      return intent.run?.report ? undefined : ending;
    default:
      return undefined;
  }
}

function approvalText(intent: Intent): string {
  const { headSha, runner, model, limits, pull, input } = intent.payload;
  const { level, reason } = intent.classification;
  const expiry = expiryOf(intent);
  return paragraphs(
    input.instructions
      ? fenced(cut(input.instructions, 1000, '\n… (the check run has the rest)'))
      : "No instructions were given, so the agent will carry out the pull request's description.",
    [
      `- **Commit:** \`${shortSha(headSha)}\`. A push by anyone else cancels this request.`,
      `- **Result:** ${pull.isFork ? 'a patch to apply, since Lathe never pushes to a fork' : `one commit on ${code(pull.headBranch)}`}.`,
      `- **Runner:** ${code(runner)}${model ? ` with ${code(model)}` : ''}, for up to ${dollars(limits.budgetUsd)} and ${duration(limits.timeoutMs)}.`,
      `- **Level:** ${level}, since ${reason}.`,
    ].join('\n'),
    `With write access, press **Approve** or **Reject** on the \`${checkName(intent)}\` check, or comment ` +
      `\`/lathe approve\` or \`/lathe reject\`.${expiry ? ` The request expires at ${moment(expiry)}.` : ''}`,
  );
}

function page(text: string, language?: string): string {
  // A long run of backticks would need two fences as long again.
  const fenceable = text.replace(/`{100,}/g, (ticks) => `(${ticks.length} backticks)`);
  return fenced(cut(fenceable, INPUT_BYTES * 2, '\n… (cut short: too long for this page)'), language);
}
