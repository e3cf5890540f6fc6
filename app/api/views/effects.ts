import {
  isLearning,
  makesPatch,
  mergesBase,
  proposesPolicy,
  runsTrials,
} from '../../../lib/domain/commands/table.ts';
import { type Intent, isTask, repositoryName } from '../../../lib/domain/intent/intent.ts';
import type { OnSprite, Operation, SubjectPayload, TaskPayload } from '../../../lib/domain/intent/payload.ts';
import { mcpEffects } from '../../../lib/domain/messages/mcp.ts';
import { PROPOSAL_NETWORK } from '../../../lib/domain/messages/setup.ts';
import { agentRunsOf } from '../../../lib/domain/outcome/evaluation.ts';
import type { SpriteRecord } from '../../../lib/features/fleet/records/worker-records.ts';
import { wasAskedFor } from '../../../lib/features/fleet/sprite-state.ts';
import type { IntentDetail } from '../schemas/intents.ts';

type Effects = Pick<
  IntentDetail,
  'payload' | 'affected_resources' | 'expected_side_effects' | 'rollback_strategy'
>;

const UNDO = 'Comment /lathe undo on the pull request, or revert the commit.';
const SPRITE_GONE = ['None. The Sprite that this was asked for is gone.', null] as const;

const OF_OPERATIONS: Record<Operation['name'], [effect: string, rollback: string | null]> = {
  create: ['A cold Sprite is added to the fleet.', 'Delete it.'],
  tag: [
    'Its tags change. If repo does, its workspace is made anew at the next wake or command.',
    'Set them back.',
  ],
  wake: ["Its sandbox is prepared, and its repository's setup runs there.", 'Put it to sleep.'],
  sleep: ['Its workspace is deleted, with any files that commands left there.', 'Wake it.'],
  exec: ['The command runs in its sandbox.', 'Put it to sleep, which deletes its workspace.'],
  'end-session': ['The command is killed.', null],
  delete: ['The Sprite, its tags and its workspace are deleted.', 'Create it again.'],
  reconcile: ['Its record is brought in line with what its worker observes.', null],
  'reconcile-fleet': ['Every record is brought in line with what the workers observe.', null],
};

/** The Sprite that an Intent names, if any. */
export function spriteNamedBy({ payload }: Intent): OnSprite | undefined {
  if (payload.type === 'task') return payload.direct;
  return payload.type === 'fleet' && 'sprite' in payload.operation ? payload.operation : undefined;
}

/**
 * What an approval would cover. A free-form Intent's caller says that, and Lathe says it of its own.
 * `namesake` is the Sprite that now has the name which the Intent gives.
 */
export function effectsOf(intent: Intent, namesake: SpriteRecord | undefined): Effects {
  const { payload } = intent;
  if (payload.type === 'free-form') {
    return {
      payload: payload.details,
      affected_resources: payload.affectedResources,
      expected_side_effects: payload.expectedSideEffects,
      rollback_strategy: payload.rollbackStrategy ?? null,
    };
  }
  if (payload.type === 'fleet') {
    const { operation } = payload;
    const isMoot = intent.state === 'awaiting_approval' && isSpriteGone(intent, namesake);
    const [effect, rollback] = isMoot ? SPRITE_GONE : OF_OPERATIONS[operation.name];
    return {
      payload: operationFacts(operation),
      affected_resources: isMoot ? [] : ['sprite' in operation ? `sprite:${operation.sprite}` : 'fleet'],
      expected_side_effects: [effect],
      rollback_strategy: rollback,
    };
  }
  const { thread, target, headSha, command } = payload;
  const pushes = !target.isFork && (!isTask(intent) || makesPatch(intent.payload.command));
  const named = isSpriteGone(intent, namesake) ? undefined : spriteNamedBy(intent)?.sprite;
  const sprite = intent.run?.sprite ?? named;
  return {
    payload: {
      command,
      commit: headSha,
      branch: target.headBranch,
      base_branch: target.baseBranch,
      ...(payload.type === 'task'
        ? {
            ...taskFacts(payload),
            ...(mergesBase(payload.command) && { merges: payload.baseSha }),
            ...learningFacts(payload),
          }
        : { digest: payload.digest }),
    },
    affected_resources: [
      ...(sprite ? [`sprite:${sprite}`] : []),
      `repo:${repositoryName(thread.repository)}`,
    ],
    expected_side_effects: [
      ...(pushes ? pushEffects(payload) : [quietEffect(payload)]),
      ...(payload.type === 'task' ? mcpEffects(payload) : []),
      ...(named && !intent.run ? [placement(named)] : []),
    ],
    rollback_strategy: pushes ? (target.aside ? 'Close the pull request.' : UNDO) : null,
  };
}

function isSpriteGone(intent: Intent, namesake: SpriteRecord | undefined): boolean {
  const named = spriteNamedBy(intent);
  return named !== undefined && !(namesake && wasAskedFor(namesake, named, intent));
}

function placement(sprite: string): string {
  return `It runs in ${sprite}, or in an automatic Sprite if ${sprite} is busy or holds somebody's files.`;
}

function quietEffect({ command, target, policy }: SubjectPayload): string {
  if (runsTrials(command))
    return `Lathe gives a verdict on the pull request, and pushes a record to ${policy.archive.branch}.`;
  if (isLearning(command)) return 'Lathe may open one pull request that changes skills.';
  return `Lathe replies on the ${target.kind === 'pr' ? 'pull request' : 'issue'}, and pushes no code.`;
}

function pushEffects({ command, target, isNewBranch, policy }: SubjectPayload): string[] {
  if (proposesPolicy(command))
    return [
      PROPOSAL_NETWORK,
      `Settings that Lathe has proven are pushed to ${target.headBranch}, and a pull request against ${target.baseBranch} is opened or updated.`,
    ];
  const commit = `One commit is pushed to ${target.headBranch}.`;
  const pull = policy.pull_requests.draft ? 'A draft pull request' : 'A pull request';
  return isNewBranch ? [commit, `${pull} is opened against ${target.baseBranch}.`] : [commit];
}

function taskFacts(payload: TaskPayload): Record<string, unknown> {
  const { runner, model, limits, undoes, direct, harnessSha, inherits } = payload;
  if (undoes) return { reverts: undoes };
  if (payload.tried) return payload.tried;
  const asked = direct && { task_kind: direct.kind, pr_title: direct.pullTitle, pr_body: direct.pullBody };
  if (inherits?.isFinished) return { patch_of_run: inherits.runId, ...asked };
  return {
    runner,
    model,
    budget_usd: limits.budgetUsd,
    timeout_seconds: limits.timeoutMs / 1000,
    harness_commit: harnessSha,
    ...asked,
  };
}

/** What an eval compares. And a reflector reads the default branch, on whatever thread it was asked. */
function learningFacts({ command, trunk, eval: plan }: TaskPayload): Record<string, unknown> {
  if (isLearning(command)) return { commit: trunk.sha, branch: trunk.branch, base_branch: trunk.branch };
  if (!plan) return {};
  return {
    baseline_commit: plan.baseline,
    fixtures: plan.fixtures.length,
    agent_runs: agentRunsOf(plan),
    estimated_usd: plan.estimatedUsd ?? null,
  };
}

function operationFacts(operation: Operation): Record<string, unknown> {
  return {
    operation: operation.name,
    ...('sprite' in operation && { sprite: operation.sprite }),
    ...('tags' in operation && { tags: operation.tags }),
    ...('sessionId' in operation && { session_id: operation.sessionId }),
    ...('command' in operation && { command: operation.command }),
  };
}
