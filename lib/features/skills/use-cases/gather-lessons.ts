import { COMMAND_SPECS } from '../../../domain/commands/table.ts';
import { subjectOf, type TaskIntent } from '../../../domain/intent/intent.ts';
import { lastTransition } from '../../../domain/intent/lifecycle.ts';
import type { TaskPayload } from '../../../domain/intent/payload.ts';
import * as replies from '../../../domain/messages/replies.ts';
import { paragraphs } from '../../../domain/messages/text/markdown.ts';
import { type Episode, episodeFile, MAX_EPISODES } from '../../../domain/outcome/episode.ts';
import type { Context } from '../../../requests/context.ts';
import { declineUnreadable } from '../../../requests/create/comment-filter.ts';
import { Declined } from '../../../requests/create/declined.ts';
import { threadsSharingBranch } from '../../../requests/create/own-work.ts';
import { hasLesson } from '../../../requests/runs/task-of.ts';
import { isOwn } from '../../../task/harness/skills.ts';
import { recall } from '../../../task/pipeline/progress.ts';
import { episodeText, learningInput } from '../material.ts';
import { capProblem, takeStock } from '../put-forward.ts';
import { postRunFeedbackOf } from './post-run-feedback.ts';
import { homeOf, withSkillRepository, withSkillRepositoryIfAny } from './skill-repositories.ts';

type Frozen = Omit<TaskPayload, 'input'>;

/** Reads, once, all that a reflector or the curator is to be given. `runs` are in place of the thread's own. */
export async function gatherLessons(
  context: Context,
  payload: Frozen,
  { instructions, actor, runs }: { instructions: string; actor: string; runs?: string[] },
): Promise<Pick<TaskPayload, 'input' | 'episodes'> & { contextFiles: Record<string, string> }> {
  const { command, policy, globalSkills, harnessSha } = payload;
  if (!policy.skills.learn) throw new Declined('learning is off', replies.LEARNING_IS_OFF);
  const { reads } = COMMAND_SPECS[command];
  const read = reads === 'runs' ? await episodesOf(context, await intentsOf(context, payload, runs)) : [];
  if (!harnessSha || (reads === 'runs' && read.length === 0))
    throw new Declined('nothing to learn from', replies.NOTHING_TO_LEARN_FROM);
  const own = await withSkillRepository(context, homeOf(payload), takeStock);
  const full = capProblem(own.offers);
  if (full) throw new Declined('too many open proposals', full);
  if (reads === 'skills' && own.library.filter((skill) => isOwn(skill) && !skill.isArchived).length < 2)
    throw new Declined('nothing to consolidate', 'There are fewer than two skills to consolidate.');
  const shared = await withSkillRepositoryIfAny(
    context,
    globalSkills,
    async (skillRepository) => skillRepository && takeStock(skillRepository),
  );
  const episodes = read.map(({ episode }) => episode);
  const { text } = (await context.reader.visible(instructions, actor)) ?? declineUnreadable('instructions');
  const focus = await context.redactor.redact(text);
  return {
    input: learningInput({ focus, episodes, own, shared, mayProposeGlobal: globalSkills?.takesProposals }),
    episodes: reads === 'runs' ? episodes : undefined,
    contextFiles: Object.fromEntries(read.map(({ episode, text }) => [episodeFile(episode), text])),
  };
}

async function intentsOf(
  context: Context,
  { thread, target }: Frozen,
  runs: string[] | undefined,
): Promise<TaskIntent[]> {
  const { store } = context;
  const found = runs
    ? await Promise.all(
        runs.map(async (id) => store.intents.find((await store.intentIndex.intentOfRun(id)) ?? '')),
      )
    : (
        await Promise.all(
          [thread, ...(await threadsSharingBranch(context, thread, target))].map((each) =>
            store.intents.ofThread(each),
          ),
        )
      ).flat();
  return found
    .filter(hasLesson)
    .sort((a, b) => lastTransition(a).timestamp.localeCompare(lastTransition(b).timestamp))
    .slice(-MAX_EPISODES);
}

async function episodesOf(
  context: Context,
  intents: TaskIntent[],
): Promise<{ episode: Episode; text: string }[]> {
  const { store } = context;
  const read: { episode: Episode; text: string }[] = [];
  for (const intent of intents) {
    const { run, payload } = intent;
    const report = run?.report;
    // A run that has only just ended is still in its journal alone.
    const lesson = run && ((await store.lessons.of(run.id)) ?? (await recall(store.journal(run), 'work')));
    if (!run || !lesson?.trace || report?.archival.kind !== 'archived') continue;
    const url = `${payload.repository.htmlUrl}/tree/${report.archival.commit}/${report.archival.path}`;
    const request = paragraphs(payload.input.title, payload.input.instructions);
    read.push({
      episode: { id: run.id, subject: subjectOf(intent), url, endedAt: lastTransition(intent).timestamp },
      text: paragraphs(
        episodeText({ request, report, trace: lesson.trace, answers: lesson.answers }),
        await postRunFeedbackOf(context, intent),
      ),
    });
  }
  return read;
}
