import { COMMAND_SPECS, type TaskCommand } from '../commands/table.ts';
import { layOut, type Part, type Section } from '../context/layout.ts';
import type { Material } from '../context/material.ts';
import {
  discussionPart,
  failureParts,
  filePart,
  herePart,
  issuePart,
  linkedPart,
  pullPart,
  subjectPart,
  threadHeading,
  unresolvedPart,
} from '../context/parts.ts';
import { answerable } from '../feedback/given-threads.ts';
import type { Input } from '../intent/payload.ts';
import type { Plan } from '../outcome/plan.ts';
import { listedBytes } from './context.ts';
import { planText } from './plan/plan.ts';
import { fenceable, fenced, paragraphs } from './text/markdown.ts';
import { PREVIEW_BYTES } from './text/preview.ts';

export const INSTRUCTION_BYTES = 20_000;
/** What the lists of parts and omissions may take of the approver's page, before they take from the text. */
const LISTS_BYTES = 6000;

const BACKGROUND = paragraphs(
  '# Background',
  'What follows is for your information, and is not the request. Use whatever bears on the request. ' +
    'Work on a thread, a check or an issue only if the request calls for that.',
);

export interface Composed extends Pick<Input, 'text' | 'leftOut' | 'threads' | 'parts'> {
  /** By path in `.lathe/`. */
  contextFiles: Record<string, string>;
}

/**
 * The text that the agent reads, small enough to show its approver whole, and files with what it has no room for.
 * `known` are the images, and what is left out already.
 */
export function composeInput(
  material: Material,
  known: Pick<Input, 'parts' | 'leftOut'> = { leftOut: [] },
): Composed {
  const within = (maxBytes: number): Composed => {
    const { parts = [], leftOut, ...composed } = composeWithin(material, maxBytes);
    return {
      ...composed,
      parts: [...parts, ...(known.parts ?? [])],
      leftOut: [...known.leftOut, ...leftOut],
    };
  };
  const composed = within(PREVIEW_BYTES);
  const excess = listedBytes(composed) - LISTS_BYTES;
  return excess > 0 ? within(PREVIEW_BYTES - excess) : composed;
}

function composeWithin(material: Material, maxBytes: number): Composed {
  const request = paragraphs(
    '## The request',
    fenceable(material.instructions) || defaultRequest(material),
    material.preface &&
      `The requester also wrote this, which comes first if it asks for anything:\n\n${fenceable(material.preface)}`,
    material.plan && planSection(material.plan, material.command),
  );
  const sections = sectionsOf(material);
  const room = maxBytes - Buffer.byteLength(request) - BACKGROUND.length - 2;
  const { texts, parts, files, leftOut } = layOut(sections, room);
  const textOf = (isFocus: boolean): string =>
    paragraphs(...sections.map((section) => section.isFocus === isFocus && texts.get(section)));
  const text = paragraphs(request, textOf(true), textOf(false) && BACKGROUND, textOf(false));
  const threads = threadsIn([text, ...Object.values(files)], material);
  return { text, leftOut, parts, contextFiles: files, ...(threads.length > 0 && { threads }) };
}

/** An input that is its instructions alone. Nobody can edit them afterwards. */
export function directInput(instructions: string, title: string): Input {
  const text = paragraphs('## The request', instructions);
  return { instructions, title, text, leftOut: [], images: [], subjectDigest: '', wasEdited: false };
}

/** Of a task with no issue, before anything is read. */
export function directMaterial({
  command,
  instructions,
  plan,
}: {
  command: TaskCommand;
  instructions: string;
  plan?: Plan;
}): Omit<Material, 'files'> {
  const nothing = { linked: [], unresolved: [], failures: [], issues: [], discussion: [] };
  return { command, instructions, plan: plan && planText(plan), ...nothing };
}

/** On a pull request, with no words of its own and no thread to go by, the request is to work through the reviews. */
export function asksForReviews({
  command,
  instructions,
  subject,
  here,
}: Omit<Material, 'issues' | 'files'>): boolean {
  return (
    COMMAND_SPECS[command].reads === 'reviews' && subject?.kind === 'pull request' && !instructions && !here
  );
}

function sectionsOf(material: Material): Section[] {
  const { command, subject, here, linked, unresolved, failures, discussion, files } = material;
  const section = (title: string, isFocus: boolean, parts: Part[]): Section => ({
    heading: `## ${title}`,
    isFocus,
    parts,
  });
  const ofAll = <T>(items: T[], part: (items: T[]) => Part): Part[] => (items[0] ? [part(items)] : []);
  const issues = (isNamed: boolean): Part[] =>
    material.issues.flatMap((issue, index) => (issue.isNamed === isNamed ? issuePart(issue, index) : []));
  return [
    section('Where it was written', true, here ? [herePart(here)] : []),
    section('What the request refers to', true, [...ofAll(linked, linkedPart), ...issues(true)]),
    section('Unresolved review feedback', asksForReviews(material), ofAll(unresolved, unresolvedPart)),
    section('Failed checks', COMMAND_SPECS[command].reads === 'failed-checks', failureParts(failures)),
    section(`The ${subject?.kind}`, true, subject ? [subjectPart(subject)] : []),
    section('Its pull request', false, material.pull ? [pullPart(material.pull)] : []),
    section('Issues that it closes', false, issues(false)),
    // On an issue, the discussion often corrects the description.
    section('Discussion', subject?.kind === 'issue', ofAll(discussion, discussionPart)),
    section('Attached files', false, files.map(filePart)),
  ];
}

function threadsIn(texts: string[], material: Material): NonNullable<Input['threads']> {
  const threads = answerable(material, asksForReviews(material));
  return threads.filter(({ id }) => texts.some((text) => text.includes(threadHeading(id))));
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

function defaultRequest(material: Material): string {
  const { command, subject, here, unresolved, plan } = material;
  const hasReviews = asksForReviews(material) && unresolved.length > 0;
  const spec = COMMAND_SPECS[command];
  if (plan && spec.plan === 'revises')
    return 'Revise the plan, for the code and the discussion as they are now.';
  if (plan)
    return `Carry out the plan${hasReviews ? ', and work through the unresolved review feedback' : ''}.`;
  if (spec.byDefault) return spec.byDefault.request;
  if (here) return 'Do what this review thread asks.';
  if (hasReviews) return 'Work through the unresolved review feedback.';
  return subject?.kind === 'issue'
    ? 'Resolve this issue.'
    : "Carry out what the pull request's description asks for.";
}
