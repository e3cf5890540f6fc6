import { isDeepStrictEqual } from 'node:util';
import { isMap, isScalar, Lexer, parseDocument, stringify } from 'yaml';
import type { z } from 'zod';
import { Policy } from './policy.ts';
import { POLICY_FORMAT } from './policy-file.ts';
import type { PolicyProblem } from './policy-problem.ts';
import { parseYaml } from './policy-yaml.ts';

/** All of the policy that `/lathe setup` may change, in the order of a new file. */
const KEYS = ['tools', 'services', 'env', 'setup', 'verify', 'network'] as const;
type Key = (typeof KEYS)[number];

/** The part of the policy that says how the project is set up and checked. */
export const SetupSettings = Policy.pick({
  tools: true,
  services: true,
  env: true,
  setup: true,
  verify: true,
  network: true,
});
export type SetupSettings = z.infer<typeof SetupSettings>;

const DEFAULTS: SetupSettings = {
  tools: {},
  services: 'auto',
  env: {},
  setup: 'auto',
  verify: 'auto',
  network: { allow: [] },
};

const BOM = '\uFEFF';

export function setupSettingsOf({ tools, services, env, setup, verify, network }: Policy): SetupSettings {
  return { tools, services, env, setup, verify, network };
}

/** Those of a file's settings that `/lathe setup` may change, if all of it is valid. */
export function settingsIn(file: string): { settings: SetupSettings } | { problems: PolicyProblem[] } {
  const parsed = parseYaml(new TextEncoder().encode(file), POLICY_FORMAT);
  return 'problems' in parsed ? parsed : { settings: SetupSettings.parse(parsed.data) };
}

/** As a policy file would have them. Empty if all are the defaults. */
export function settingsYaml(settings: SetupSettings): string {
  return withSettings('', settings);
}

/** A policy file with these settings. Its other keys and its comments stay as they are written, and so does an invalid file. */
export function withSettings(file: string, settings: Partial<SetupSettings>): string {
  const present = settingsIn(file);
  if ('problems' in present) return file;
  const changed = KEYS.filter(
    (key) => settings[key] && !isDeepStrictEqual(settings[key], present.settings[key]),
  );
  if (changed.length === 0) return file;
  let text = file.replace(BOM, '').replace(/\r\n?/g, '\n');
  const wanted: Record<string, unknown> = { ...dataIn(text) };
  const comments = commentsIn(text);
  for (const key of changed) {
    const isDefault = isDeepStrictEqual(settings[key], DEFAULTS[key]);
    if (isDefault) delete wanted[key];
    else wanted[key] = settings[key];
    text = withEntry(text, key, isDefault ? '' : yamlOf({ [key]: settings[key] }));
  }
  // An entry is not a run of lines in a file that is one pair of braces, or whose values refer to each other.
  if (!isDeepStrictEqual(dataIn(text), wanted)) {
    // To YAML alone, the version 3.10 is 3.1.
    for (const key of KEYS) if (key in wanted) wanted[key] = settings[key] ?? present.settings[key];
    text = comments + yamlOf(wanted);
  }
  return (file.startsWith(BOM) ? BOM : '') + (file.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
}

/** The comments in an entry that is replaced go above the new one. */
function withEntry(text: string, name: Key, entry: string): string {
  const whole = text === '' || text.endsWith('\n') ? text : `${text}\n`;
  const { contents } = parseDocument(whole);
  const pair = isMap(contents) && contents.items.find(({ key }) => isScalar(key) && key.value === name);
  if (!pair) return whole + entry;
  const [start, afterKey] = pair.key.range;
  const written = whole.slice(0, pair.value?.range[1] ?? afterKey).trimEnd();
  const end = whole.indexOf('\n', written.length) + 1;
  return whole.slice(0, start) + commentsIn(whole.slice(start, end)) + entry + whole.slice(end);
}

function commentsIn(text: string): string {
  const comments = [...new Lexer().lex(text)].filter((token) => token.startsWith('#'));
  return comments.map((comment) => `${comment}\n`).join('');
}

/** Undefined for a text that is not YAML. */
function dataIn(text: string): object | undefined {
  const document = parseDocument(text, { schema: 'core', logLevel: 'error' });
  try {
    return document.errors.length > 0 ? undefined : (document.toJS() ?? {});
  } catch {
    return undefined;
  }
}

function yamlOf(data: object): string {
  return stringify(data, { lineWidth: 0, aliasDuplicateObjects: false });
}
