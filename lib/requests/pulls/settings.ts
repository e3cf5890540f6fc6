import { failureNote, refusedReviewersNote, triggerLabelsNote } from '../../domain/messages/pull/notes.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import { GitHubError, type PullClient } from '../../infra/github/github.ts';
import { commandOfLabel } from '../intake/labels.ts';

/** The way to a repository's pull requests. */
export interface PullAccess {
  client: PullClient;
  /** Lathe acts with a person's token, so a server takes what it does for that person's doing. */
  isPersonal: boolean;
  /** False if the caller will try again after this error. */
  givesUpOn(error: Error): boolean;
}

/** Gives a new pull request the policy's labels and reviewers, and names what it could not. Safe to repeat. */
export async function applySettings(access: PullAccess, number: number, policy: Policy): Promise<string[]> {
  const { client, isPersonal } = access;
  const { labels, reviewers } = policy.pull_requests;
  const triggers = labels.filter((label) => isPersonal && commandOfLabel(label, policy));
  const wanted = labels.filter((label) => !triggers.includes(label));
  const notes = triggers.length > 0 ? [triggerLabelsNote(triggers)] : [];
  if (wanted.length > 0)
    await client
      .addLabels(number, wanted)
      .catch((error) => notes.push(noteOf(error, 'add the labels', access)));
  if (reviewers.length > 0) {
    await client.requestReviews(number, reviewers).then(
      (refused) => refused.length > 0 && notes.push(refusedReviewersNote(refused)),
      (error) => notes.push(noteOf(error, 'ask for reviews', access)),
    );
  }
  return notes;
}

/** The commit is pushed and its pull request is open, so GitHub's refusal of anything more fails no run. */
export function noteOf(error: unknown, what: string, { givesUpOn }: PullAccess): string {
  if (!(error instanceof GitHubError && givesUpOn(error))) throw error;
  return failureNote(what, error.message);
}
