import { normalise } from '../../../domain/commands/markdown-ranges.ts';
import { cut } from '../../../domain/messages/text/markdown.ts';
import type { ChosenWorkflow, Plan } from '../../../domain/outcome/plan.ts';
import type { Redactor } from '../../../util/redact/redactor.ts';
import { nameOf } from '../../projects/project.ts';
import type { AgentResult } from '../../runners/agent.ts';
import type { Method } from '../prepare/prepared.ts';
import type { Task } from '../task.ts';

/** Together with the paths, a plan fits beside the longest request in what an approver is shown. */
const BYTES = { approach: 3500, reason: 300, list: 2000 };
const MAX_ITEMS = 20;

/** The agent's plan, fit to keep. An agent that gives none has its summary taken for one. */
export async function makePlan(
  { plan, summary }: AgentResult,
  task: Task,
  { workflows, checks }: Method,
  redactor: Redactor,
): Promise<Plan> {
  const words = async (text: string, bytes: number): Promise<string> =>
    cut(await redactor.redact(normalise(text).trim()), bytes);
  const line = (text: string, bytes: number): Promise<string> => words(text.replace(/\s+/g, ' '), bytes);
  const list = (items: string[] | null = []): Promise<string[]> => {
    const kept = (items ?? []).slice(0, MAX_ITEMS);
    return Promise.all(kept.map((item) => line(item, Math.floor(BYTES.list / kept.length))));
  };
  const files = (plan?.files ?? []).map(async ({ path, change }, _, all) => ({
    path: await redactor.redact(
      normalise(path)
        .trim()
        .replace(/^\.?\/(?=.)/, ''),
    ),
    change: await line(change, Math.floor(BYTES.list / all.length)),
  }));
  const reason = plan ? await line(plan.reason, BYTES.reason) : 'It was the only one offered.';
  return {
    runId: task.runId,
    headSha: task.source.head.sha,
    workflow: workflowNamed(plan?.workflow, workflows, reason),
    profiles:
      task.policy.verify === 'auto'
        ? [...checks.projects.map(nameOf), ...checks.profiles.map(({ id }) => id)]
        : [],
    approach: await words(plan?.approach ?? summary, BYTES.approach),
    steps: await list(plan?.steps),
    files: await Promise.all(files),
    acceptance: await list(plan?.acceptance),
    risks: await list(plan?.risks),
  };
}

function workflowNamed(
  name: string | undefined,
  offered: Method['workflows'],
  reason: string,
): ChosenWorkflow | undefined {
  const chosen =
    offered.length === 1 ? offered[0] : offered.find(({ id }) => id === name?.trim().toLowerCase());
  return chosen && { id: chosen.id, version: chosen.version, source: chosen.source, reason };
}
