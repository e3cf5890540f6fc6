import { z } from 'zod';
import { repositoryName } from '../../../lib/domain/intent/intent.ts';
import { Refusal } from '../../../lib/domain/intent/refusal.ts';
import { firstLine } from '../../../lib/domain/messages/summary.ts';
import { Skill as StoredSkill } from '../../../lib/task/harness/skills.ts';
import { askWorker } from '../ask-worker.ts';
import type { Api, ApiContext } from '../context.ts';
import { routesTagged } from '../route-options.ts';
import { ById, envelope, envelopeOf } from '../schemas/common.ts';
import { NewTask, TaskReceipt } from '../schemas/intents.ts';
import { Skill, SkillBrief } from '../schemas/skills.ts';
import { requireSprite } from '../sprite-lookup.ts';

const route = routesTagged('Sprites');

/** What a Sprite is asked to do, and what it knows how to do. */
export function taskRoutes(api: Api, context: ApiContext): void {
  api.post(
    '/api/sprites/:id/tasks',
    route('operator', 'Ask for a task that ends in a pull request', {
      params: ById,
      body: NewTask,
      responds: envelopeOf(TaskReceipt),
    }),
    async (request) => {
      const { id: sprite, started_at: spriteStartedAt } = await requireSprite(context, request.params.id);
      const { repo, instructions, task_kind: kind, summary, base_branch, pr_title, pr_body } = request.body;
      const direct = {
        sprite,
        spriteStartedAt,
        kind,
        title: summary || pr_title || firstLine(instructions) || kind,
        baseBranch: base_branch || undefined,
        pullTitle: pr_title || undefined,
        pullBody: pr_body || undefined,
      };
      const call = { kind: 'task', caller: request.caller, repo, instructions, direct } as const;
      const { id, state, classification, payload } = await context.store.intents.getTask(
        await askWorker(context, call, z.string()),
      );
      return envelope({
        intent_id: id,
        state,
        classification: classification.level,
        sprite_name: sprite,
        repo: repositoryName(payload.thread.repository),
      });
    },
  );

  api.get(
    '/api/sprites/:id/skills',
    route('viewer', "The skills in the harness of a Sprite's repository", {
      params: ById,
      responds: envelopeOf(z.array(SkillBrief)),
    }),
    async ({ params }) => envelope(await skillsOf(context, params.id)),
  );

  api.get(
    '/api/sprites/:id/skills/:skill_name',
    route('viewer', 'A skill, with its manifest', {
      params: ById.extend({ skill_name: z.string() }),
      responds: envelopeOf(Skill),
    }),
    async ({ params }) => {
      const skill = (await skillsOf(context, params.id)).find(({ name }) => name === params.skill_name);
      if (!skill)
        throw new Refusal('SKILL_NOT_FOUND', "The harness of this Sprite's repository has no such skill.");
      return envelope(skill);
    },
  );
}

/** Each route's schema keeps the fields that are its own. */
async function skillsOf(context: ApiContext, spriteName: string): Promise<(Skill & SkillBrief)[]> {
  const { repo } = await requireSprite(context, spriteName);
  const skills = repo ? await askWorker(context, { kind: 'skills', repo }, z.array(StoredSkill)) : [];
  return skills.map(({ allowedTools, ...skill }) => ({
    ...skill,
    permissions: allowedTools,
    produces_events: false,
    inputs: [],
    input_count: 0,
    outputs: [],
    output_count: 0,
  }));
}
