import { HOLD_RULES } from '../../../lib/domain/messages/outcome.ts';
import type { Hold } from '../../../lib/domain/outcome/outcome.ts';
import type { Holds } from '../schemas/intents.ts';

export function holdsOf(hold: Hold | undefined): Holds {
  return (hold?.reasons ?? []).map(({ rule, paths }) => ({
    reason: HOLD_RULES[rule],
    paths: paths.first,
    path_count: paths.total,
  }));
}
