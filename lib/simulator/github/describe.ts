import { type CheckRun, type Comment, type Issue, isPull } from './state.ts';
import type { Delivery } from './webhooks.ts';
import type { World } from './world.ts';

function excerpt(text: string): string {
  return (text.length > 1500 ? `${text.slice(0, 1500)}…` : text).replaceAll('\n', '\n      ');
}

function commentLine({ author, body, reactions }: Comment): string {
  return `  ${author}${reactions.map((reaction) => ` :${reaction}:`).join('')}: ${excerpt(body)}`;
}

function issueLines(issue: Issue): string[] {
  const conversation = issue.comments.map(commentLine);
  if (!isPull(issue)) return conversation;
  return [
    ...conversation,
    ...issue.reviews.map(({ author, state, body }) => `  ${author} (review, ${state}): ${excerpt(body)}`),
    ...issue.inlineComments.map((comment) => `  ${comment.path}:${comment.line}${commentLine(comment)}`),
  ];
}

function checkRunLine(run: CheckRun): string {
  const buttons = run.actions.map(({ label }) => ` [${label}]`).join('');
  const heading = `${run.name} on ${run.headSha.slice(0, 7)}, ${run.conclusion ?? run.status}${buttons}`;
  return `  ${heading}: ${excerpt(`${run.title ?? ''}\n${run.summary ?? ''}`)}`;
}

/** What a person would see on GitHub, for the error of a wait that ran out. */
export function describeWorld(world: World, deliveries: Delivery[]): string {
  const section = (heading: string, lines: string[]): string[] =>
    lines.length > 0 ? [heading, ...lines] : [];
  const repositories = world.repositories.flatMap(({ owner, name, issues, checkRuns }) => [
    ...issues.flatMap((issue) => section(`${owner}/${name}#${issue.number}`, issueLines(issue))),
    ...section(`Check runs in ${owner}/${name}`, checkRuns.map(checkRunLine)),
  ]);
  const latest = deliveries
    .slice(-10)
    .map(({ event, action, status }) => `  ${event}.${action}: ${status ?? 'no answer'}`);
  const broken = world.violations.map((violation) => `  ${violation}`);
  const summary = [...section('Latest deliveries', latest), ...section('Violations', broken)];
  return [...repositories, ...summary].join('\n');
}
