import { COMMAND_SPECS } from '../../../domain/commands/table.ts';
import type { Declined } from '../../../domain/intent/declined.ts';
import { subjectOf, type TaskIntent } from '../../../domain/intent/intent.ts';
import { byLastChange, lastTransition } from '../../../domain/intent/lifecycle.ts';
import type { TaskPayload } from '../../../domain/intent/payload.ts';
import { paragraphs } from '../../../domain/messages/text/markdown.ts';
import { type Episode, episodeFile, MAX_EPISODES } from '../../../domain/outcome/episode.ts';
import type { Context } from '../../../requests/context.ts';
import type { FrozenTask } from '../../../requests/create/decide-request.ts';
import { intentsOnBranch } from '../../../requests/create/own-work.ts';
import { hasLesson } from '../../../requests/runs/task-of.ts';
import { isOwn } from '../../../task/harness/skills.ts';
import { recall } from '../../../task/pipeline/progress.ts';
import { episodeText, learningInput } from '../material.ts';
import { capProblem, takeStock } from '../put-forward.ts';
import { postRunFeedbackOf } from './post-run-feedback.ts';
import { homeOf, withSkillRepository } from './skill-repositories.ts';

type Frozen = Omit<TaskPayload, 'input'>;

/** Reads, once, all that a reflector or the curator is to be given. `runs` are in place of the thread's own. */
export async function gatherLessons(
  context: Context,
  payload: Frozen,
  { instructions, actor, runs }: { instructions: string; actor: string; runs?: string[] },
): Promise<Pick<FrozenTask, 'input' | 'episodes' | 'contextFiles'> | Declined> {
  const { command, policy, globalSkills, harnessSha } = payload;
  if (!policy.skills.learn) return { declined: 'learning is off' };
  const { reads } = COMMAND_SPECS[command];
  const read = reads === 'runs' ? await episodesOf(context, await intentsOf(context, payload, runs)) : [];
  if (!harnessSha || (reads === 'runs' && read.length === 0)) return { declined: 'nothing to learn from' };
  const own = await withSkillRepository(context, homeOf(payload), takeStock);
  const full = capProblem(own.offers);
  if (full) return { declined: 'too many open proposals', problem: full };
  if (reads === 'skills' && own.library.filter((skill) => isOwn(skill) && !skill.isArchived).length < 2)
    return { declined: 'nothing to consolidate' };
  const shared = globalSkills && (await withSkillRepository(context, globalSkills, takeStock));
  const episodes = read.map(({ episode }) => episode);
  const visible = await context.reader.visible(instructions, actor);
  if (!visible) return { declined: 'unreadable', text: 'instructions' };
  const focus = await context.redactor.redact(visible.text);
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
    : await intentsOnBranch(context, thread, target);
  return byLastChange(found.filter(hasLesson)).slice(-MAX_EPISODES);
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
