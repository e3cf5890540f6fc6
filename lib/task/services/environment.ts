import type { LeftOut } from '../../domain/outcome/services.ts';
import type { SetupEnv } from '../../util/settings/setup-env.ts';
import { variablesFor } from './detect/variables.ts';
import { type Move, movedUrls, movedVariables } from './on-host.ts';
import type { ServicePlan } from './plan.ts';
import { usualVariables } from './service.ts';

type Variables = Record<string, string>;

/** Where a package manager downloads from, or the file that says so. It would send its credentials there. */
const PACKAGE_SOURCE =
  /^(npm_config|yarn|pnpm|bun|corepack|pip|uv|poetry|cargo|bundle)_.*(registr|index|repositor|mirror|config_?file|(user|global)config|find_links)|^GOPROXY$/i;

/**
 * The variables of a repository's commands. The policy's win over the CI's, and those over the usual ones.
 * `moves` are given where the servers run on the host.
 */
export function environmentFor(
  { services, env: detected, schemes }: Pick<ServicePlan, 'services' | 'env' | 'schemes'>,
  own: Variables,
  operator: Pick<SetupEnv, 'env' | 'credentials'>,
  moves?: Move[],
): { env: Variables; leftOut: LeftOut[] } {
  const ofRunning = services.length > 0 ? variablesFor(services, detected) : {};
  const all = {
    ...usualVariables(moves?.map(({ to }) => to) ?? services, schemes),
    ...(moves ? { ...movedUrls(ofRunning, moves), ...movedVariables(own, moves) } : { ...ofRunning, ...own }),
  };
  // npm reads its names in either case.
  const taken = new Set(Object.keys(operator.env).map((name) => name.toLowerCase()));
  const hasCredentials = Object.keys(operator.credentials).length > 0;

  function objection(name: string): string | undefined {
    if (taken.has(name.toLowerCase())) return "is not set, since Lathe's operator sets it";
    return hasCredentials && PACKAGE_SOURCE.test(name)
      ? 'is not set, since it could send the credentials for registries to another host'
      : undefined;
  }

  const judged = Object.entries(all).map(([what, value]) => ({ what, value, why: objection(what) }));
  return {
    env: Object.fromEntries(judged.flatMap(({ what, value, why }) => (why ? [] : [[what, value]]))),
    leftOut: judged.flatMap(({ what, why }) => (why ? { what, why } : [])),
  };
}
