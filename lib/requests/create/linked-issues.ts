import type { IssueText, Said } from '../../domain/context/material.ts';
import {
  type Home,
  type IssueName,
  isSameIssue,
  issueLabel,
  type Reference,
} from '../../domain/context/references.ts';
import { paragraphs } from '../../domain/messages/text/markdown.ts';
import type { LinkedIssue, RepositoryClient } from '../../infra/github/github.ts';
import type { CommentFilter } from './comment-filter.ts';

/** Each costs a request to GitHub. */
const MAX_ISSUES = 10;

export interface Reading {
  client: RepositoryClient;
  commentFilter: CommentFilter;
  home: Home;
}

/** The issues that the request names, and then those that the pull request closes, with their discussion. */
export async function linkedIssues(
  { client, commentFilter, home }: Reading,
  { named, closed }: { named: Reference[]; closed: IssueName[] },
): Promise<IssueText[]> {
  const labelled = [...named, ...closed].map(
    (issue) => [issueLabel(issue, home).toLowerCase(), issue] as const,
  );
  const wanted = [...new Map(labelled).values()];
  const issues: IssueText[] = [];
  const unreadable: string[] = [];
  for (const name of wanted.slice(0, MAX_ISSUES)) {
    const label = issueLabel(name, home);
    const issue = await client.linkedIssue(name);
    const references = named.filter((reference) => isSameIssue(reference, name));
    if (issue) issues.push(await issueText(issue, { label, references }, commentFilter));
    else unreadable.push(label);
  }
  commentFilter.leaveOut(
    // The same words whether or not it exists, and no name but one that somebody typed here.
    unreadable.length > 0 && `what is in neither this repository nor a public one: ${unreadable.join(', ')}`,
    wanted.length > MAX_ISSUES && `${wanted.length - MAX_ISSUES} issue(s) after the first ${MAX_ISSUES}`,
  );
  return issues;
}

async function issueText(
  issue: LinkedIssue,
  { label, references }: { label: string; references: Reference[] },
  commentFilter: CommentFilter,
): Promise<IssueText> {
  const { isOpen, isPullRequest, remarks, olderRemarks } = issue;
  const pointedAt = references.flatMap(({ remark }) => (remark?.kind === 'conversation' ? remark.id : []));
  const missing = new Set(pointedAt.filter((id) => !remarks.some((remark) => remark.id === id)));
  commentFilter.leaveOut(
    olderRemarks > 0 && `the ${olderRemarks} oldest comment(s) of ${label}`,
    missing.size > 0 && `${missing.size} linked comment(s) that are not among the newest of ${label}`,
  );
  return {
    label,
    kind: isPullRequest ? 'pull request' : 'issue',
    isOpen,
    isNamed: references.length > 0,
    opening: await openingOf(issue, label, commentFilter),
    discussion: await commentFilter.keep(remarks, { authors: [issue.opening.author], pointedAt }),
  };
}

async function openingOf(
  { title, opening }: LinkedIssue,
  label: string,
  commentFilter: CommentFilter,
): Promise<Said | undefined> {
  const { id, author = 'a deleted account', body, bodyHtml: html } = opening;
  if (!(await commentFilter.admits(opening, { authors: [], pointedAt: [id] }))) return undefined;
  const text = await commentFilter.visible(body, author);
  if (text) commentFilter.sources.push({ where: `the description of ${label}`, html, text });
  return { id, author, text: paragraphs(await commentFilter.literal(title), text) };
}
