import { proseParser } from './text/prose.ts';

const SUBJECT_LENGTH = 72;

const parseBlocks = proseParser(['inline']);

interface CommitFacts {
  runId: string;
  requester: string;
  approver: string;
  patchApprover?: string;
  coAuthor?: { name: string; email: string };
  input: { instructions: string };
}

/** Says what was asked. What the agent claims to have done stays out of the history. */
export function commitMessage(facts: CommitFacts): string {
  const { runId, requester, approver, patchApprover, coAuthor, input } = facts;
  const prose = parseBlocks(input.instructions)?.find(({ type }) => type === 'inline');
  const firstLine = prose?.content.split('\n', 1)[0]?.slice(0, 4 * SUBJECT_LENGTH);
  // Only a plain word is capitalised: `getUser` and `a.ts` are names.
  const letters = [
    ...defused(firstLine ?? 'carry out the request').replace(/^[a-z](?=[a-z]*(?:\s|$))/, (initial) =>
      initial.toUpperCase(),
    ),
  ];
  const subject = letters.length > SUBJECT_LENGTH ? [...letters.slice(0, SUBJECT_LENGTH - 1), '…'] : letters;
  const trailers = [
    `Requested-by: ${requester}`,
    `Approved-by: ${approver}`,
    patchApprover && `Patch-approved-by: ${patchApprover}`,
    `Lathe-Run: ${runId}`,
    coAuthor && `Co-authored-by: ${coAuthor.name.replace(/[<>\p{Cc}]/gu, '')} <${coAuthor.email}>`,
  ].filter(Boolean);
  return `${subject.join('')}\n\n${trailers.join('\n')}`;
}

/** GitHub acts on some words in a commit: they close issues, or keep CI from running. */
export function defused(text: string): string {
  return text
    .replace(/\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s*)(?=[\w./-]*#\d|GH-\d|https?:)/gi, '$1issue ')
    .replace(/\[((?:skip|no)[ -]\w+|\w+[ -]skip)\]/gi, '($1)')
    .replace(/^(co-authored-by|skip-checks):/i, '$1');
}
