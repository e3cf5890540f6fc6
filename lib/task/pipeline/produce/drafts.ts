import type { Mirror } from '../../../infra/git/mirror.ts';
import { importPack, writePack } from '../../../infra/git/objects.ts';
import { type Draft, recall, recallConversation, recallDiff, treesOf, type Work } from '../progress.ts';
import type { Journal, TaskPorts } from '../task.ts';

const PAUSED = 'paused/';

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
  const [work, pack] = [await recall(journal, 'work'), await journal.read('pack')];
  if (pack) await importPack(mirror, pack, { strict: false });
  return work;
}

/** The time spent waiting for a person or a worker does not count. */
export function carriedOn(before: Work, now: number): Work {
  return { ...before, startedAt: now - (before.endedAt - before.startedAt), endedAt: now };
}

/** Saves a turn that its agent has not finished. It is kept apart, so that nothing can publish it. */
export function savePausedTurn(draft: Draft, { journal, mirror }: TaskPorts): Promise<void> {
  return saveDraft(pausedPartOf(journal), draft, mirror);
}

/** The unfinished turn that follows `before`, if there is one. */
export async function restorePausedTurn(
  before: Work | undefined,
  { journal, mirror }: TaskPorts,
): Promise<Draft | undefined> {
  const part = pausedPartOf(journal);
  const work = await recall(part, 'work');
  if (!work || work.turns <= (before?.turns ?? 0)) return undefined;
  await restoreWork(part, mirror);
  return { work, diff: (await recallDiff(part)) ?? '', conversation: await recallConversation(part) };
}

export async function wasPaused(journal: Journal): Promise<boolean> {
  return (await pausedPartOf(journal).read('work')) !== undefined;
}

function pausedPartOf(journal: Journal): Journal {
  return {
    read: (name) => journal.read(PAUSED + name),
    write: (entries) =>
      journal.write(
        Object.fromEntries(Object.entries(entries).map(([name, value]) => [PAUSED + name, value])),
      ),
  };
}
