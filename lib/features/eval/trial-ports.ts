import type { Mirror } from '../../infra/git/mirror.ts';
import { INTERNAL_AUTHOR } from '../../infra/git/objects.ts';
import type { Meter } from '../../infra/proxy/meter.ts';
import { meterWithin } from '../../infra/proxy/own-meter.ts';
import { type CallerPorts, Interruption } from '../../task/pipeline/task.ts';

export type TrialResources = Pick<
  CallerPorts,
  'workspace' | 'dependencyManager' | 'runAgent' | 'redactor' | 'signal' | 'hidesSkillIndex'
> & {
  limits: { budgetUsd: number };
  /** The whole eval's. */
  meter: Meter;
};

/** Ties the pipeline to nothing that lasts: no memory, no archive and no destination. */
export function trialPorts(trialContext: TrialResources, mirror: Mirror): CallerPorts {
  const { workspace, dependencyManager, runAgent, redactor, signal, hidesSkillIndex } = trialContext;
  const saved = new Map<string, Buffer>();
  return {
    ...{ workspace, dependencyManager, runAgent, redactor, signal, hidesSkillIndex, mirror },
    archiver: { add: async () => '' },
    journal: {
      read: async (name) => saved.get(name),
      async write(entries) {
        for (const [name, value] of Object.entries(entries)) saved.set(name, Buffer.from(value));
      },
    },
    meter: meterWithin(trialContext.meter, trialContext.limits.budgetUsd),
    destination: { author: async () => INTERNAL_AUTHOR, clear: async () => undefined },
    provenance: async () => ({}),
    givesUpOn: (fault) => !(fault instanceof Interruption),
  };
}
