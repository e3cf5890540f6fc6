import type { Classification } from './intent.ts';
import type { FreeFormPayload } from './payload.ts';

/** By `capability` and `operation` in the caller's payload. */
const READING: Record<string, string[]> = {
  sprites: ['list_sprites', 'get_sprite', 'fetch_logs'],
  github: [
    ...['list_issues', 'get_issue', 'list_pull_requests', 'get_pull_request', 'list_reviews'],
    ...['list_review_comments', 'list_collaborators', 'list_projects', 'get_project', 'list_project_items'],
  ],
  fly: ['logs', 'machine_status'],
};
const SAFE = new Set(
  Object.entries(READING).flatMap(([capability, names]) => names.map((name) => `${capability} ${name}`)),
);
const DESTRUCTIVE = /(^|[^a-z])(delete|destroy|drop|purge|remove|terminate|wipe)/i;

/** The kind is the caller's choice, so it never lowers the level. */
export function classifyFreeForm({
  kind,
  details: { capability, operation },
}: FreeFormPayload): Classification {
  if (typeof operation === 'string' && DESTRUCTIVE.test(operation))
    return { kind, level: 'dangerous', reason: 'its operation destroys something' };
  return typeof capability === 'string' &&
    typeof operation === 'string' &&
    SAFE.has(`${capability} ${operation}`)
    ? { kind, level: 'safe', reason: 'its operation only reads' }
    : { kind, level: 'controlled', reason: 'Lathe does not know it to be harmless' };
}

/** What an approver of an action would want to know, and was not told. */
export function warningsOf({
  kind,
  affectedResources,
  expectedSideEffects,
  rollbackStrategy,
}: FreeFormPayload): string[] {
  const given = {
    affected_resources: affectedResources.length > 0,
    expected_side_effects: expectedSideEffects.length > 0,
    rollback_strategy: Boolean(rollbackStrategy),
  };
  const missing = Object.entries(given).filter(([, isGiven]) => kind === 'action' && !isGiven);
  return missing.map(([field]) => `This action has no ${field}.`);
}
