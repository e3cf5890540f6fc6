import type { Declined } from '../../domain/intent/declined.ts';
import type { TaskPayload } from '../../domain/intent/payload.ts';
import { fitsGitHub } from '../../domain/messages/text/preview.ts';
import { triedPreview } from '../../domain/messages/tree-check/approval.ts';
import { setupSettingsOf } from '../../domain/policy/setup-settings.ts';
import type { Context } from '../context.ts';
import { findPolicy } from '../read-policy.ts';

/** How a pull request's head would have the project set up and checked. Nothing else of its policy is taken. */
export async function gatherTried(
  { github, settings }: Pick<Context, 'github' | 'settings'>,
  { thread, headSha }: Pick<TaskPayload, 'thread' | 'headSha'>,
): Promise<Pick<TaskPayload, 'tried'> | Declined> {
  const found = await findPolicy(github.repository(thread.repository), settings, headSha);
  if ('trouble' in found) return { declined: 'unusable policy on the head', ...found };
  const tried = setupSettingsOf(found.policy);
  return fitsGitHub(triedPreview(tried)) ? { tried } : { declined: 'settings too long' };
}
