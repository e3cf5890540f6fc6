import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { MISNAMED_POLICY, type PolicyTrouble } from '../../domain/messages/policy.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import { describeProblem, MISNAMED_POLICY_PATH, POLICY_PATH } from '../../domain/policy/policy-problem.ts';
import { readFiles } from '../../infra/git/objects.ts';
import type { RepositoryClient } from '../../infra/github/github.ts';
import { findPolicy } from '../../requests/read-policy.ts';
import { ignoreMissing } from '../../util/files.ts';
import type { LocalSettings } from '../../util/settings/local-settings.ts';
import type { Settings } from '../../util/settings/settings.ts';
import { CLEANUP_POLICIES } from '../../util/settings/variables.ts';
import { UserError } from '../../util/user-error.ts';
import { type Clone, CONTROL_FOLDER } from './clone.ts';

export const Cleanup = z.enum(CLEANUP_POLICIES);
export type Cleanup = z.infer<typeof Cleanup>;

const CONFIG_PATH = '.lathe/config.json';
const Config = z.object({ task: z.object({ cleanup: Cleanup.optional() }).optional() });

/** That of the clone's own default branch, as it is committed. */
export async function policyOfClone(clone: Clone, settings: Settings): Promise<Policy> {
  const trunk = await clone.defaultBranch();
  const readFile = async (path: string): Promise<Buffer | undefined> =>
    trunk && (await readFiles(clone.gitDir, [`${trunk.sha}:${path}`]))[0];
  return requirePolicy({ readFile }, settings, `on ${trunk?.branch}`);
}

export async function requirePolicy(
  files: Pick<RepositoryClient, 'readFile'>,
  settings: Settings,
  where: string,
): Promise<Policy> {
  const found = await findPolicy(files, settings);
  if ('policy' in found) return found.policy;
  throw new UserError(troubleText(found.trouble, where));
}

/** From the file as it is in `lathe/`, committed or not. */
export async function cleanupOf(clone: Clone, { local }: LocalSettings): Promise<Cleanup> {
  if (local.LATHE_TASK_CLEANUP) return local.LATHE_TASK_CLEANUP;
  const bytes = await readFile(join(clone.controlFolder, CONFIG_PATH)).catch(ignoreMissing);
  try {
    return (
      Config.parse(JSON.parse(bytes ? new TextDecoder().decode(bytes) : '{}')).task?.cleanup ??
      'process_success'
    );
  } catch (error) {
    const cause =
      error instanceof z.ZodError
        ? `task.cleanup must be one of ${CLEANUP_POLICIES.join(', ')}`
        : `it must be JSON, saved as UTF-8 (${(error as Error).message})`;
    throw new UserError(`Mend ${CONTROL_FOLDER}/${CONFIG_PATH}: ${cause}.`);
  }
}

function troubleText(trouble: PolicyTrouble, where: string): string {
  if (trouble.kind === 'misnamed') return `${MISNAMED_POLICY_PATH} ${where}: ${MISNAMED_POLICY}`;
  if (trouble.kind === 'unreadable') return `${POLICY_PATH} ${where} cannot be read: ${trouble.reason}`;
  const problems = trouble.problems.map((problem) => `line ${problem.line}: ${describeProblem(problem)}`);
  return `${POLICY_PATH} ${where}, ${problems[0]} \`lathe policy check ${POLICY_PATH}\` lists every fault.`;
}
