import { type Change, namesIn } from './change.ts';
import type { Gist, Offer } from './offers.ts';
import { areAlike } from './similarity.ts';

/** Whether people have this before them, or have said no to it. */
export function repeatProblems(change: Change, offers: Offer[]): string[] {
  return offers.flatMap(({ state, gists, pull, branch }) => {
    const where = pull ? `pull request ${pull.number}` : branch;
    const isRepeat = gists.some((gist) => isSame(gist, change.gist));
    if (state === 'open' && (isRepeat || gists.some(({ name }) => namesIn(change).includes(name))))
      return `duplicate: it waits in ${where}`;
    return state === 'declined' && isRepeat ? `declined: it was turned down in ${where}` : [];
  });
}

function isSame(earlier: Gist, now: Gist): boolean {
  const actions = [earlier.action, now.action];
  const isSameName = earlier.name === now.name;
  if (actions.includes('archive')) return isSameName && earlier.action === now.action;
  if (isSameName && actions.every((action) => action === 'create')) return true;
  // A whole text is the same under any name.
  const wasWhole = earlier.action === 'create' || earlier.action === 'merge';
  return (isSameName || wasWhole) && areAlike(earlier.text, now.text);
}
