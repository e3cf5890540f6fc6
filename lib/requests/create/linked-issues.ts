import type { IssueText, Said } from '../../domain/context/material.ts';
import {
  type Home,
  type IssueName,
  isSameIssue,
  issueLabel,
  type Reference,
  referencesIn,
} from '../../domain/context/references.ts';
import type { Input } from '../../domain/intent/payload.ts';
import { paragraphs } from '../../domain/messages/text/markdown.ts';
import type { LinkedIssue, Remark, RepositoryClient } from '../../infra/github/github.ts';
import type { CommentFilter } from './comment-filter.ts';

/** Each costs a request to GitHub. */
const MAX_ISSUES = 10;

export interface Reading {
  client: RepositoryClient;
  commentFilter: CommentFilter;
  home: Home;
}

interface Pull {
  number: number;
  description: string;
  openedAt: string;
}

/** The issues that the request names, and then those that the pull request closes, with their discussion. */
export async function linkedIssues(
  reading: Reading,
  named: Reference[],
  pull?: Pull,
): Promise<{ issues: IssueText[] } & Pick<Input, 'hasUnseenWords'>> {
  const { client, commentFilter, home } = reading;
  const closed = pull ? await closedBy(pull, reading) : [];
  const labelled = [...named, ...closed].map(
    (issue) => [issueLabel(issue, home).toLowerCase(), issue] as const,
  );
  const wanted = [...new Map(labelled).values()];
  const issues: IssueText[] = [];
  const unreadable: string[] = [];
  let hasUnseenWords: true | undefined;
  for (const name of wanted.slice(0, MAX_ISSUES)) {
    const label = issueLabel(name, home);
    const issue = await client.linkedIssue(name);
    const references = named.filter((reference) => isSameIssue(reference, name));
    if (!issue) {
      unreadable.push(label);
      continue;
    }
    const text = await issueText(issue, { label, references }, commentFilter);
    issues.push(text);
    if (pull && !text.isNamed && (await hasGuestWordsAfter(pull.openedAt, issue, text, commentFilter)))
      hasUnseenWords = true;
  }
  commentFilter.leaveOut(
    // The same words whether or not it exists, and no name but one that somebody typed here.
    unreadable.length > 0 && `what is in neither this repository nor a public one: ${unreadable.join(', ')}`,
    wanted.length > MAX_ISSUES && `${wanted.length - MAX_ISSUES} issue(s) after the first ${MAX_ISSUES}`,
  );
  return { issues, hasUnseenWords };
}

/** GitHub heeds a closing keyword only in a pull request against the default branch. */
async function closedBy({ number, description }: Pull, { client, home }: Reading): Promise<IssueName[]> {
  const byKeyword = referencesIn(description, home).filter(({ closes }) => closes);
  const all = [...byKeyword, ...(await client.closingIssues(number))];
  return all.filter((issue) => !isSameIssue(issue, { ...home, number }));
}

/** Whoever asks on a pull request does not see what a reporter has since added to the issue. */
async function hasGuestWordsAfter(
  time: string,
  { opening, remarks }: LinkedIssue,
  given: IssueText,
  commentFilter: CommentFilter,
): Promise<boolean> {
  const ids = [given.opening, ...given.discussion].map((said) => said?.id);
  const isNews = ({ id, author, updatedAt }: Remark): boolean =>
    author === opening.author && ids.includes(id) && Date.parse(updatedAt) > Date.parse(time);
  return (
    opening.authorKind !== 'own' &&
    [opening, ...remarks].some(isNews) &&
    !(await commentFilter.trusts(opening))
  );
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
