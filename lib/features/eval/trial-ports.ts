import type { Mirror } from '../../infra/git/mirror.ts';
import { INTERNAL_AUTHOR } from '../../infra/git/objects.ts';
import type { Meter } from '../../infra/proxy/meter.ts';
import { meterWithin } from '../../infra/proxy/own-meter.ts';
import { type CallerPorts, Interruption } from '../../task/pipeline/task.ts';

export type Equipment = Pick<
  CallerPorts,
  'workspace' | 'workshop' | 'sandbox' | 'runAgent' | 'redactor' | 'signal' | 'hidesSkillIndex'
> & {
  limits: { budgetUsd: number };
  /** The whole eval's. */
  meter: Meter;
};

/** Ties the pipeline to nothing that lasts: no memory, no archive and no destination. */
export function trialPorts(lab: Equipment, mirror: Mirror): CallerPorts {
  const { workspace, workshop, sandbox, runAgent, redactor, signal, hidesSkillIndex } = lab;
  const saved = new Map<string, Buffer>();
  return {
    ...{ workspace, workshop, sandbox, runAgent, redactor, signal, hidesSkillIndex, mirror },
    archiver: { add: async () => '' },
    journal: {
      read: async (name) => saved.get(name),
      async write(entries) {
        for (const [name, value] of Object.entries(entries)) saved.set(name, Buffer.from(value));
      },
    },
    meter: meterWithin(lab.meter, lab.limits.budgetUsd),
    destination: { author: async () => INTERNAL_AUTHOR, clear: async () => undefined },
    provenance: async () => ({}),
    givesUpOn: (fault) => !(fault instanceof Interruption),
  };
}
