import { type Draft, recall, recallConversation, recallDiff, type Work } from '../progress.ts';
import type { Journal, TaskPorts } from '../task.ts';
import { restoreWork, saveDraft } from './drafts.ts';

const PREFIX = 'paused/';

/** Saves a turn that its agent has not finished. It is kept apart, so that nothing can publish it. */
export function savePausedTurn(draft: Draft, { journal, mirror }: TaskPorts): Promise<void> {
  return saveDraft(partOf(journal), draft, mirror);
}

/** The unfinished turn that follows `before`, if there is one. */
export async function restorePausedTurn(
  before: Work | undefined,
  { journal, mirror }: TaskPorts,
): Promise<Draft | undefined> {
  const part = partOf(journal);
  const work = await recall(part, 'work');
  if (!work || work.turns <= (before?.turns ?? 0)) return undefined;
  await restoreWork(part, mirror);
  return { work, diff: (await recallDiff(part)) ?? '', conversation: await recallConversation(part) };
}

export async function wasPaused(journal: Journal): Promise<boolean> {
  return (await partOf(journal).read('work')) !== undefined;
}

function partOf(journal: Journal): Journal {
  return {
    read: (name) => journal.read(PREFIX + name),
    write: (entries) =>
      journal.write(
        Object.fromEntries(Object.entries(entries).map(([name, value]) => [PREFIX + name, value])),
      ),
  };
}
