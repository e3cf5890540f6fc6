import type { Mirror } from '../../../infra/git/mirror.ts';
import { importPack, writePack } from '../../../infra/git/objects.ts';
import { type Draft, recall, recallPack, treesOf, type Work } from '../progress.ts';
import type { Journal } from '../task.ts';

/** With the trees that it names, so that a worker with an empty disk can go on. */
export async function saveDraft(
  journal: Journal,
  { work, diff, conversation }: Draft,
  mirror: Mirror,
): Promise<void> {
  await journal.write({
    work: JSON.stringify(work),
    pack: await writePack(mirror, treesOf(work)),
    diff,
    starts: '0',
    step: JSON.stringify('publishing'),
    ...(conversation && { conversation }),
  });
}

/** Gives the saved work, and puts its trees in the mirror. */
export async function restoreWork(journal: Pick<Journal, 'read'>, mirror: Mirror): Promise<Work | undefined> {
  const [work, pack] = [await recall(journal, 'work'), await recallPack(journal)];
  if (pack) await importPack(mirror, pack, { strict: false });
  return work;
}

/** The time spent waiting for a person or a worker does not count. */
export function carriedOn(before: Work, now: number): Work {
  return { ...before, startedAt: now - (before.endedAt - before.startedAt), endedAt: now };
}
