import type { Classification } from './classification.ts';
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
const INFRASTRUCTURE = 'fly deploy';
const DESTRUCTIVE = ['delete', 'destroy', 'drop', 'purge', 'terminate', 'truncate', 'wipe'];

/** The kind is the caller's choice, so it never lowers the level. */
export function classifyFreeForm({
  kind,
  details: { capability, operation },
}: FreeFormPayload): Classification {
  const [area, name] = [capability, operation].map((word) => (typeof word === 'string' ? word : ''));
  const words =
    name
      ?.replace(/(?<=[a-z])(?=[A-Z])/g, ' ')
      .toLowerCase()
      .split(/[^a-z]+/) ?? [];
  if (words.some((word) => DESTRUCTIVE.includes(word)))
    return { kind, level: 'dangerous', reason: 'its operation destroys something' };
  if (`${area} ${name}` === INFRASTRUCTURE)
    return { kind, level: 'dangerous', reason: 'it changes infrastructure' };
  return SAFE.has(`${area} ${name}`)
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
