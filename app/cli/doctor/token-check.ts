import type { Settings } from '../../../lib/util/settings/settings.ts';
import { GUESSABLE, isGuessable } from '../../../lib/util/settings/token-strength.ts';
import { type Finding, warning } from './finding.ts';

const FIX = 'Set it to 20 or more random characters, such as the output of `openssl rand -hex 24`';

export async function checkChosenSecrets({ apiToken, app }: Settings): Promise<Finding[]> {
  return [
    ...(apiToken && isGuessable(apiToken) ? [warning(GUESSABLE.apiToken, `${FIX}.`)] : []),
    ...(app && isGuessable(app.webhookSecret)
      ? [warning(GUESSABLE.webhookSecret, `${FIX}, here and in the App’s settings.`)]
      : []),
  ];
}
