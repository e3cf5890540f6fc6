import { mirrorOfClone } from '../../../local/clone/mirror.ts';
import { policyOfClone } from '../../../local/clone/policy.ts';
import { isUnpublished, requireHistory } from '../../../local/create/freeze-direct.ts';
import type { Frozen } from '../../../local/create/request.ts';
import type { LocalResources } from '../../../local/ports/resources.ts';
import type { LocalProject } from '../../../local/project.ts';
import type { Source } from '../../../task/pipeline/task.ts';
import { UserError } from '../../../util/user-error.ts';
import { LEARNING_SLUG, learningInput } from '../learning-input.ts';
import { capProblem, snapshotOf } from '../proposals/submit.ts';
import { readConversation } from './conversation.ts';
import { unreadLessons } from './lessons.ts';
import { localSkillRepository } from './skill-repository.ts';

const SUBJECT = `task-${LEARNING_SLUG}`;

/** A reflection on the clone's unread runs, or on one conversation, against the default branch. */
export async function freezeLearning(
  project: LocalProject,
  resources: LocalResources,
  transcript: string | undefined,
): Promise<Frozen> {
  const { clone, control, settings } = project;
  const policy = await policyOfClone(clone, settings);
  if (!policy.skills.learn)
    throw new UserError('The policy has skills.learn: false, so Lathe proposes no skills here.');
  await resources.requireSubject(SUBJECT);
  const isPersonal = transcript !== undefined;
  const read = isPersonal ? [await readConversation(project, transcript)] : await unreadLessons(clone);
  if (read.length === 0)
    throw new UserError('No local run is left to learn from. Run a task first, or name a conversation.');
  const trunk = await clone.defaultBranch();
  if (!trunk) throw new UserError('This repository has no commit. Make one first.');
  await requireHistory(clone);
  const own = await snapshotOf(
    await localSkillRepository(project, await mirrorOfClone(project, resources), { isPersonal, policy }),
  );
  const full = capProblem(own.submissions);
  if (full) throw new UserError(full);

  const source: Source = {
    ...{ type: 'task', id: LEARNING_SLUG, subject: SUBJECT, url: '', isFork: false, base: trunk, trunk },
    head: { ...trunk, ref: trunk.sha },
    isUnpublished: await isUnpublished(project, trunk.sha),
    control: { sha: await control.tip(), branch: control.branch },
  };
  const { input, episodes, contextFiles } = learningInput({ focus: '', read, own });
  const learning = { episodes, handouts: contextFiles, isPersonal };
  return { mode: 'reflect', source, input, images: {}, policy, learning };
}
