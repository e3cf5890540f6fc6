import { type Change, namesIn } from '../proposals/change.ts';
import type { ChangeSummary, Submission } from '../proposals/repository.ts';
import { areAlike } from './similarity.ts';

/** Whether the same change is open already, or was declined. */
export function repeatProblems(change: Change, submissions: Submission[]): string[] {
  return submissions.flatMap(({ state, gists, pull, branch }) => {
    const where = pull ? `pull request ${pull.number}` : branch;
    const isRepeat = gists.some((summary) => isSame(summary, change.summary));
    if (state === 'open' && (isRepeat || gists.some(({ name }) => namesIn(change).includes(name))))
      return `duplicate: it waits in ${where}`;
    return state === 'declined' && isRepeat ? `declined: it was turned down in ${where}` : [];
  });
}

function isSame(earlier: ChangeSummary, now: ChangeSummary): boolean {
  const actions = [earlier.action, now.action];
  const isSameName = earlier.name === now.name;
  if (actions.includes('archive')) return isSameName && earlier.action === now.action;
  if (isSameName && actions.every((action) => action === 'create')) return true;
  // A whole text is the same under any name.
  const wasWhole = earlier.action === 'create' || earlier.action === 'merge';
  return (isSameName || wasWhole) && areAlike(earlier.text, now.text);
}
