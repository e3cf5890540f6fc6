import { COMMAND_SPECS } from '../../../domain/commands/table.ts';
import type { Declined } from '../../../domain/intent/declined.ts';
import { subjectOf, type TaskIntent } from '../../../domain/intent/intent.ts';
import { byLastChange, lastTransition } from '../../../domain/intent/lifecycle.ts';
import type { TaskPayload } from '../../../domain/intent/payload.ts';
import { paragraphs } from '../../../domain/messages/text/markdown.ts';
import { MAX_EPISODES } from '../../../domain/outcome/episode.ts';
import type { Context } from '../../../requests/context.ts';
import type { FrozenTask } from '../../../requests/create/decide-request.ts';
import { intentsOnBranch } from '../../../requests/create/own-work.ts';
import { hasLesson } from '../../../requests/runs/task-of.ts';
import { isOwn } from '../../../task/harness/skills.ts';
import { recall } from '../../../task/pipeline/progress.ts';
import { type EpisodeText, episodeText, learningInput } from '../learning-input.ts';
import { capProblem, snapshotOf } from '../proposals/submit.ts';
import { postRunFeedbackOf } from './post-run-feedback.ts';
import { homeOf, withSkillRepository } from './skill-repositories.ts';

type Payload = Omit<TaskPayload, 'input'>;

/** Reads, once, all that a reflector or the curator is to be given. `runs` are in place of the thread's own. */
export async function gatherLessons(
  context: Context,
  payload: Payload,
  { instructions, actor, runs }: { instructions: string; actor: string; runs?: string[] },
): Promise<Pick<FrozenTask, 'input' | 'episodes' | 'contextFiles'> | Declined> {
  const { command, policy, globalSkills, harnessSha } = payload;
  if (!policy.skills.learn) return { declined: 'learning is off' };
  const { reads } = COMMAND_SPECS[command];
  const read = reads === 'runs' ? await episodesOf(context, await intentsOf(context, payload, runs)) : [];
  if (!harnessSha || (reads === 'runs' && read.length === 0)) return { declined: 'nothing to learn from' };
  const own = await withSkillRepository(context, homeOf(payload), snapshotOf);
  const full = capProblem(own.submissions);
  if (full) return { declined: 'too many open proposals', problem: full };
  if (reads === 'skills' && own.library.filter((skill) => isOwn(skill) && !skill.isArchived).length < 2)
    return { declined: 'nothing to consolidate' };
  const shared = globalSkills && (await withSkillRepository(context, globalSkills, snapshotOf));
  const visible = await context.reader.visible(instructions, actor);
  if (!visible) return { declined: 'unreadable', text: 'instructions' };
  const focus = await context.redactor.redact(visible.text);
  const given = learningInput({ focus, read, own, shared, mayProposeGlobal: globalSkills?.takesProposals });
  return reads === 'runs' ? given : { ...given, episodes: undefined };
}

async function intentsOf(
  context: Context,
  { thread, target }: Payload,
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

async function episodesOf(context: Context, intents: TaskIntent[]): Promise<EpisodeText[]> {
  const { store } = context;
  const read: EpisodeText[] = [];
  for (const intent of intents) {
    const { run, payload } = intent;
    const report = run?.report;
    // A run that has only just ended is still in its journal alone.
    const lesson = run && ((await store.lessons.of(run.id)) ?? (await recall(store.journal(run), 'work')));
    if (!run || !lesson?.trace || report?.archival.kind !== 'archived') continue;
    const url = `${payload.repository.htmlUrl}/tree/${report.archival.commit}/${report.archival.path}`;
    read.push({
      episode: { id: run.id, subject: subjectOf(intent), url, endedAt: lastTransition(intent).timestamp },
      text: paragraphs(
        episodeText({ input: payload.input, report, trace: lesson.trace, answers: lesson.answers }),
        await postRunFeedbackOf(context, intent),
      ),
    });
  }
  return read;
}
