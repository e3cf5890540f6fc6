import { shell } from './conversation.ts';

export const NAME = 'Lathe / independent review';
export const APPROVED = { state: 'approved' } as const;

/** The check that GitHub would go by, once Lathe is idle. */
export async function checkOf({ stage, pull }) {
  await stage.idle();
  const head = await pull.headSha();
  return pull.checkRuns.findLast(({ name, headSha }) => name === NAME && headSha === head);
}
export const verdictOf = async (pr) => (await checkOf(pr))?.conclusion;
export const states = ({ pull }) => pull.reviews.map(({ author, state }) => `${author} ${state}`);

export async function openedForWriter(stage) {
  const issue = await stage.issue();
  await issue.carryOut(shell('echo x > x', '--yes'));
  return issue.pullRequest;
}
