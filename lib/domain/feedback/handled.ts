import { sha256 } from '../../util/digest.ts';
import type { Said } from '../context/material.ts';
import type { Answer } from './marker.ts';

/** In git's own words, which GitHub and Lathe's `undo` use too. */
const REVERTS = /\bThis reverts (?:what )?commit ([0-9a-f]{7,})/g;

export interface PullCommit {
  sha: string;
  message: string;
}

/** Of what people said of the code. They go by the words, since GitHub does not tell when a review was edited. */
export function fingerprintsOf(said: Said[]): string[] {
  return said
    .filter(({ answers, isToRun }) => !answers && !isToRun)
    .map(({ id, text }) => sha256(`${id} ${text}`).slice(0, 8));
}

/** Whether the agent that answered had read each of these comments as it is now. */
export function covers({ seen }: Answer, fingerprints: string[]): boolean {
  return fingerprints.every((fingerprint) => seen.includes(fingerprint));
}

/** Whether the answer's commit is among these, oldest first, and not reverted. A rebase keeps its trailer. */
export function commitStands({ commit, runId }: Answer, commits: PullCommit[]): boolean {
  const reverted: string[] = [];
  const isReverted = (sha = ''): boolean => reverted.some((start) => sha.startsWith(start));
  for (const { sha, message } of commits.toReversed()) {
    // First, since a squash can hold a commit and its revert.
    if (!isReverted(sha)) reverted.push(...Array.from(message.matchAll(REVERTS), ([, start = '']) => start));
    if (sha === commit || message.includes(`Lathe-Run: ${runId}`)) return ![sha, commit].some(isReverted);
  }
  return false;
}
