import { isDeepStrictEqual } from 'node:util';
import type { TaskPayload } from '../../intent/payload.ts';
import { type SetupSettings, settingsYaml, setupSettingsOf } from '../../policy/setup-settings.ts';
import { code, fenced } from '../text/markdown.ts';
import { previewOf } from '../text/preview.ts';

/** The settings that an approval covers, whole, and with nothing in them unseen. */
export function triedPreview(tried: SetupSettings): string {
  const yaml = settingsYaml(tried).trimEnd();
  return yaml ? fenced(previewOf(yaml), 'yaml') : 'The defaults: Lathe goes by the project’s own files.';
}

/** For the approver of a check. */
export function triedFacts({ tried, policy, target }: TaskPayload): string[] {
  if (!tried) return [];
  const present: Record<string, unknown> = setupSettingsOf(policy);
  const changed = Object.entries(tried).filter(([key, value]) => !isDeepStrictEqual(value, present[key]));
  const keys = new Intl.ListFormat('en').format(changed.map(([key]) => code(key)));
  const credentials = target.isFork
    ? 'no credential'
    : 'the credentials for this repository’s registries, as any approved head does';
  return [
    `**Settings:** this commit’s, shown below. They ${keys ? `differ from the default branch’s in ${keys}` : 'are the same as the default branch’s'}.`,
    `**Setup:** may reach any public host, and gets ${credentials}. No other run uses what it installs.`,
  ];
}
