import type { LeftOut } from '../../domain/outcome/services.ts';
import { variablesFor } from './detect/variables.ts';
import { type Move, movedUrls, movedVariables } from './on-host.ts';
import type { ServicePlan } from './plan.ts';
import { usualVariables } from './service.ts';

type Variables = Record<string, string>;

/**
 * The variables of a repository's commands. The operator's win over the policy's, those over the CI's, and those over the usual ones.
 * `moves` are given where the servers run on the host.
 */
export function environmentFor(
  { services, env: detected, schemes }: Pick<ServicePlan, 'services' | 'env' | 'schemes'>,
  own: Variables,
  ofOperator: Variables,
  moves?: Move[],
): { env: Variables; leftOut: LeftOut[] } {
  const ofRunning = services.length > 0 ? variablesFor(services, detected) : {};
  const all = {
    ...usualVariables(moves?.map(({ to }) => to) ?? services, schemes),
    ...(moves ? { ...movedUrls(ofRunning, moves), ...movedVariables(own, moves) } : { ...ofRunning, ...own }),
  };
  // npm reads its names in either case.
  const taken = new Set(Object.keys(ofOperator).map((name) => name.toLowerCase()));
  const isTaken = (name: string): boolean => taken.has(name.toLowerCase());
  return {
    env: Object.fromEntries(Object.entries(all).filter(([name]) => !isTaken(name))),
    leftOut: Object.keys(all)
      .filter(isTaken)
      .map((what) => ({ what, why: "is not set, since Lathe's operator sets it" })),
  };
}
