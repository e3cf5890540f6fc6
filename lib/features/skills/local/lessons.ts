import { readdir, readFile, rm } from 'node:fs/promises';
import { z } from 'zod';
import { Episode, MAX_EPISODES } from '../../../domain/outcome/episode.ts';
import type { RunReport } from '../../../domain/outcome/report.ts';
import type { Clone } from '../../../local/clone/clone.ts';
import { writeWhole } from '../../../local/ports/journal.ts';
import type { LocalProject } from '../../../local/project.ts';
import type { Work } from '../../../task/pipeline/progress.ts';
import type { Task } from '../../../task/pipeline/task.ts';
import { ignoreMissing } from '../../../util/files.ts';
import { parseJsonObject } from '../../../util/json.ts';
import { episodeText } from '../learning-input.ts';

/** A local run that `lathe learn` has not read yet. */
const Unread = z.object({ episode: Episode, text: z.string(), toolCalls: z.number() });
type Unread = z.infer<typeof Unread>;

/** Saves a run for `lathe learn`. It only says when that is due, since the user decides what is spent. */
export async function keepLesson(
  { clone, settings, reporter }: LocalProject,
  { runId, source, input }: Task,
  report: RunReport,
  work: Work | undefined,
): Promise<void> {
  if (!work?.trace) return;
  const { trace, answers } = work;
  const episode = { id: runId, subject: source.subject, endedAt: new Date().toISOString() };
  const text = episodeText({ input, report, trace, answers });
  await writeWhole(pathOf(clone, runId), JSON.stringify({ episode, text, toolCalls: trace.toolCalls }));
  const unread = await unreadLessons(clone);
  const oldest = unread.slice(0, -MAX_EPISODES).map((each) => each.episode);
  await forgetLessons(clone, oldest);
  const calls = unread.reduce((sum, { toolCalls }) => sum + toolCalls, 0);
  if (calls >= settings.learning.reflectEvery)
    reporter.note(`Agents have made ${calls} tool calls here. \`lathe learn\` looks for skills in them.`);
}

/** Oldest first. */
export async function unreadLessons(clone: Clone): Promise<Unread[]> {
  const names = (await readdir(clone.statePath('lessons')).catch(ignoreMissing)) ?? [];
  const paths = names
    .filter((name) => name.endsWith('.json'))
    .map((name) => clone.statePath('lessons', name));
  const texts = await Promise.all(paths.map((path) => readFile(path, 'utf8').catch(ignoreMissing)));
  return texts
    .flatMap((text) => Unread.safeParse(parseJsonObject(text ?? '')).data ?? [])
    .sort((a, b) => a.episode.endedAt.localeCompare(b.episode.endedAt));
}

export async function forgetLessons(clone: Clone, episodes: Episode[]): Promise<void> {
  for (const { id } of episodes) await rm(pathOf(clone, id), { force: true });
}

function pathOf(clone: Clone, runId: string): string {
  return clone.statePath('lessons', `${runId}.json`);
}
