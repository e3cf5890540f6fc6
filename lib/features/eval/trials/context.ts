import type { Pair } from '../../../domain/outcome/evaluation.ts';
import { runLimits } from '../../../domain/policy/policy.ts';
import type { GitDir } from '../../../infra/git/git.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { INTERNAL_AUTHOR } from '../../../infra/git/objects.ts';
import type { Meter } from '../../../infra/proxy/meter.ts';
import { meterWithin } from '../../../infra/proxy/own-meter.ts';
import { type CallerPorts, Interruption, type Task } from '../../../task/pipeline/task.ts';
import type { RunnerName } from '../../../util/settings/runner-names.ts';
import type { Settings } from '../../../util/settings/settings.ts';

export type Arm = 'baseline' | 'candidate';

/** What a worker or the local CLI gives an eval's trials. It is the same for all of them. */
export interface TrialContext
  extends Pick<CallerPorts, 'workspace' | 'content' | 'secrets' | 'runAgent' | 'redactor' | 'signal'> {
  settings: Settings;
  resources: Pick<CallerPorts, 'dependencyManager'>;
  agent: Pick<Task, 'model' | 'limits' | 'policy'> & { runner: RunnerName };
  /** The whole eval's. */
  meter: Meter;
  /** Has the fixtures and the harnesses. No agent sees it. */
  repository: GitDir;
  /** A folder for the trials' own repositories, which nothing else uses. */
  scratch: string;
  globalSkills?: string;
  onTrial?(pair: Pair, arm: Arm): void;
}

/** A trial has the budget of an ordinary run, whatever the eval's is. */
export function trialLimits({ agent, settings }: TrialContext): Task['limits'] {
  return { ...agent.limits, budgetUsd: runLimits(agent.policy, agent.runner, settings).budgetUsd };
}

/** Ties the pipeline to nothing that lasts: no memory, no archive and no destination. */
export function trialPorts(context: TrialContext, mirror: Mirror): CallerPorts {
  const { workspace, runAgent, redactor, signal, resources, settings } = context;
  const saved = new Map<string, Buffer>();
  return {
    ...{ workspace, runAgent, redactor, signal, mirror, dependencyManager: resources.dependencyManager },
    content: context.content,
    secrets: context.secrets,
    hidesSkillIndex: settings.learning.isIndexSuspended,
    archiver: { add: async () => '' },
    journal: {
      read: async (name) => saved.get(name),
      async write(entries) {
        for (const [name, value] of Object.entries(entries)) saved.set(name, Buffer.from(value));
      },
    },
    meter: meterWithin(context.meter, trialLimits(context).budgetUsd),
    destination: { author: async () => INTERNAL_AUTHOR, clear: async () => undefined },
    provenance: async () => ({}),
    givesUpOn: (error) => !(error instanceof Interruption),
  };
}
