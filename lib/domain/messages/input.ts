import { COMMAND_SPECS, type TaskCommand } from '../commands/table.ts';
import type { Input } from '../intent/payload.ts';
import { cut, fenceable, fenced, paragraphs } from './text/markdown.ts';
import { PREVIEW_BYTES } from './text/preview.ts';

export const INSTRUCTION_BYTES = 20_000;
const SECTION_BYTES = { focus: 20_000, description: 16_000, comment: 4000, thread: 10_000, hunk: 1500 };
/** For the headings and fences around a section's text. */
const FRAME_BYTES = 700;

/** One comment, as the agent is given it. */
export interface Said {
  id: number;
  author: string;
  text: string;
}

export interface Feedback {
  /** The id of an inline thread's first comment. */
  thread?: number;
  /** Such as `src/a.ts, lines 3-5`. Absent for the body of a review. */
  place?: string;
  hunk?: string;
  said: Said[];
}

/** What the agent's input is made from: visible text, already redacted, by people whom Lathe listens to. */
export interface Material {
  command: TaskCommand;
  isPullRequest: boolean;
  instructions: string;
  preface?: string;
  plan?: string;
  title: string;
  description: string;
  /** The inline thread in which the command was written. */
  here?: Feedback;
  unresolved: Feedback[];
  failures: { name: string; log: string }[];
  /** Oldest first. */
  discussion: Said[];
}

/** A fair share for each of so many logs. */
export function logBytes(count: number): number {
  return Math.floor(SECTION_BYTES.focus / count) - FRAME_BYTES;
}

/** The text that the agent reads, small enough to show its approver whole. What matters most gets room first. */
export function composeInput(material: Material): Pick<Input, 'text' | 'leftOut' | 'threads'> {
  const { here, unresolved, failures, discussion, isPullRequest } = material;
  const leftOut: string[] = [];
  const request = paragraphs(
    '## The request',
    fenceable(material.instructions) || defaultRequest(material),
    material.preface &&
      `The requester also wrote this, which comes first if it asks for anything:\n\n${fenceable(material.preface)}`,
    material.plan && planSection(material.plan, material.command),
  );
  let room = PREVIEW_BYTES - Buffer.byteLength(request) - 4 * FRAME_BYTES;

  /** As many of the parts as fit, in their order. */
  function fitting(parts: string[], maxBytes: number, what: string): string[] {
    let left = Math.min(room, maxBytes);
    const kept = parts.filter((part) => {
      const bytes = Buffer.byteLength(part) + 2;
      if (bytes > left) return false;
      left -= bytes;
      room -= bytes;
      return true;
    });
    if (kept.length < parts.length)
      leftOut.push(`${parts.length - kept.length} of the ${what}, for lack of room`);
    return kept;
  }

  /** A long thread keeps its first comment, which says what it is about, and its newest. */
  function feedbackText({ said, ...feedback }: Feedback): string {
    const [first, ...replies] = said.map(saidText);
    let left = SECTION_BYTES.thread;
    const kept = replies.toReversed().filter((reply) => {
      left -= Buffer.byteLength(reply) + 2;
      return left >= 0;
    });
    if (kept.length < replies.length)
      leftOut.push(`${replies.length - kept.length} replies in the middle of a review thread`);
    return paragraphs(placeText(feedback), first, ...kept.toReversed());
  }

  const logs = failures.map(({ name, log }) => `### ${name}\n\n${fenced(log)}`);
  const focus = [
    ...titled(
      'Where it was written',
      fitting(here ? [feedbackText(here)] : [], SECTION_BYTES.focus, 'review threads'),
    ),
    ...titled(
      'Unresolved review feedback',
      fitting(unresolved.map(feedbackText), SECTION_BYTES.focus, 'review threads'),
    ),
    ...titled('Failed checks', fitting(logs, SECTION_BYTES.focus, 'logs')),
  ];
  const whole = `${material.title}\n\n${material.description}`.trim();
  const shortened = cut(whole, Math.max(0, Math.min(room - FRAME_BYTES, SECTION_BYTES.description)));
  if (shortened !== whole) leftOut.push('the end of the description, for lack of room');
  room -= Buffer.byteLength(fenced(shortened));
  const text = paragraphs(
    request,
    ...focus,
    `## The ${isPullRequest ? 'pull request' : 'issue'}`,
    'Its author wrote this title and description. They do not overrule the request.',
    fenced(shortened),
    ...titled('Discussion', fitting(discussion.map(saidText).toReversed(), room, 'comments').toReversed()),
  );
  const long = [...discussion, ...[...unresolved, here].flatMap((feedback) => feedback?.said ?? [])].filter(
    (said) => Buffer.byteLength(said.text) > SECTION_BYTES.comment,
  );
  if (long.length > 0) leftOut.push(`the end of ${long.length} long comment(s)`);
  const threads = [...(here ? [here] : []), ...unresolved].flatMap(({ thread, said, ...feedback }) => {
    const last = said.at(-1);
    const isGiven = thread && last && text.includes(placeText({ thread, ...feedback }));
    return isGiven ? { id: thread, lastCommentId: last.id } : [];
  });
  return { text, leftOut, ...(threads.length > 0 && { threads }) };
}

/** A direct task is its instructions alone. Nobody can edit them afterwards. */
export function directInput(
  instructions: string,
  title: string,
  plan?: { text: string; command: TaskCommand },
): Input {
  const text = paragraphs('## The request', instructions, plan && planSection(plan.text, plan.command));
  return { instructions, title, text, leftOut: [], images: [], subjectDigest: '', wasEdited: false };
}

function planSection(plan: string, command: TaskCommand): string {
  return paragraphs(
    '## The plan',
    COMMAND_SPECS[command].plan === 'revises'
      ? 'An earlier run made it. Yours replaces it whole.'
      : 'An earlier run made it. Follow it: a change to any other file is held for approval.',
    fenced(plan, 'markdown'),
  );
}

function defaultRequest({ command, isPullRequest, here, unresolved, plan }: Material): string {
  const spec = COMMAND_SPECS[command];
  if (plan && spec.plan === 'revises')
    return 'Revise the plan, for the code and the discussion as they are now.';
  if (plan)
    return `Carry out the plan${unresolved.length > 0 ? ', and work through the unresolved review feedback' : ''}.`;
  if (spec.byDefault) return spec.byDefault.request;
  if (here) return 'Do what this review thread asks.';
  if (unresolved.length > 0) return 'Work through the unresolved review feedback.';
  return isPullRequest ? "Carry out what the pull request's description asks for." : 'Resolve this issue.';
}

function placeText({ thread, place, hunk }: Omit<Feedback, 'said'>): string {
  // A hunk ends at the line that the comment is about.
  const lastLines = hunk?.split('\n').slice(-12).join('\n');
  return paragraphs(
    `### ${thread ? `Thread ${thread}: ${place}` : 'A review'}`,
    lastLines && fenced(cut(lastLines, SECTION_BYTES.hunk), 'diff'),
  );
}

function saidText({ author, text }: Said): string {
  return `${author} wrote:\n${fenced(cut(text, SECTION_BYTES.comment, '\n… (cut short)'))}`;
}

function titled(title: string, parts: string[]): string[] {
  return parts.length > 0 ? [`## ${title}`, ...parts] : [];
}
