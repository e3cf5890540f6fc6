import type { Settings } from '../../../lib/config/settings.ts';
import { isGuessable } from '../../../lib/config/token-strength.ts';
import { type Finding, warning } from './finding.ts';

export async function checkApiToken({ apiToken }: Settings): Promise<Finding[]> {
  if (!apiToken || !isGuessable(apiToken)) return [];
  return [
    warning(
      'LATHE_API_TOKEN is short or simple enough to be guessed, so new clients cannot use it while someone is guessing.',
      'Set it to 20 or more random characters, such as the output of `openssl rand -hex 24`.',
    ),
  ];
}
