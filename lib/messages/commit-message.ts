const SUBJECT_LENGTH = 72;

export interface CommitFacts {
  runId: string;
  requester: string;
  approver: string;
  input: { instructions: string };
}

/** Says what was asked. What the agent claims to have done stays out of the history. */
export function commitMessage({ runId, requester, approver, input }: CommitFacts): string {
  const firstLine = input.instructions
    .split('\n')
    .find((line) => /[\p{L}\p{N}]/u.test(line) && !line.startsWith('```'));
  const [initial = '', ...rest] = defused(firstLine?.trim() ?? "carry out the pull request's description");
  const subject = rest.length < SUBJECT_LENGTH ? rest : [...rest.slice(0, SUBJECT_LENGTH - 2), '…'];
  const trailers = [`Requested-by: ${requester}`, `Approved-by: ${approver}`, `Lathe-Run: ${runId}`];
  return `${initial.toUpperCase()}${subject.join('')}\n\n${trailers.join('\n')}`;
}

/** GitHub acts on some words in a commit: they close issues, or keep CI from running. */
function defused(text: string): string {
  return text
    .replace(/\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s*)(?=[\w./-]*#\d|GH-\d|https?:)/gi, '$1issue ')
    .replace(/\[((?:skip|no)[ -]\w+|\w+[ -]skip)\]/gi, '($1)')
    .replace(/^(co-authored-by|skip-checks):/i, '$1');
}
