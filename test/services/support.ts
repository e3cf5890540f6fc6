import { hintsFrom } from '../../lib/task/services/detect/hints.ts';
import { environmentFor } from '../../lib/task/services/environment.ts';
import { planServices } from '../../lib/task/services/plan.ts';
import { manifestsOf } from '../projects/support.ts';

/** `code` is what a search of the project's code finds. */
export function planOf(files, { services = 'auto', env = {}, verify = 'auto', code = [] } = {}) {
  const plan = planServices({ services, env, setup: 'auto', verify }, manifestsOf(files), hintsFrom(code));
  return {
    ...plan,
    servers: plan.services.map(({ name, version, port }) => [name, version, port].filter(Boolean).join(' ')),
    variables: environmentFor(plan, env, {}).env,
  };
}

/** With `@{{` for `${{`, which a template would take for its own. */
export const workflow = (text, name = 'ci') => ({
  [`.github/workflows/${name}.yml`]: text.replaceAll('@{{', '$'.concat('{{')),
});
