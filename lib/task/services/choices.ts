import type { Choices } from '../../domain/outcome/tree-check.ts';
import { POLICY_PATH } from '../../domain/policy/policy-problem.ts';
import type { ServicePlan } from './plan.ts';
import { usualVariables } from './service.ts';

/** The servers and variables with their reasons, as they are in a sandbox. */
export function serviceChoices(
  { services, env, schemes, unavailable, passedOver }: ServicePlan,
  own: Record<string, string>,
): Pick<Choices, 'services' | 'variables' | 'leftOut'> {
  const files = [...new Set(services.map(({ because }) => because))].join(', ');
  return {
    services: services.map(({ name, version, extension, port, because }) => ({
      name: [name, version, extension && `with ${extension}`, `on port ${port}`].filter(Boolean).join(' '),
      because,
    })),
    variables: Object.entries({ ...usualVariables(services, schemes), ...env, ...own }).map(
      ([name, value]) => ({ name, value, because: Object.hasOwn(own, name) ? POLICY_PATH : files }),
    ),
    leftOut: [...unavailable, ...passedOver],
  };
}
