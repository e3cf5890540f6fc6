import { z } from 'zod';
import { parseJsonObject } from '../../../util/json.ts';
import { TASK_HARNESS } from '../defaults.ts';

/** Gives the part of a file that bears on how tests run. */
type Extract = (text: string) => string;

const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'tap', 'c8', 'nyc', 'workspaces'];
const Manifest = z.looseObject({ scripts: z.record(z.string(), z.unknown()).catch({}) });

const whole: Extract = (text) => `(present)${text}`;

const CONFIGS: [RegExp, Extract][] = [
  [/^package\.json$/, inPackageJson],
  [
    /^(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.coveragerc|(pytest|unittest|sitecustomize)\.py)$/,
    whole,
  ],
  [/^(jest|vitest|playwright|cypress|karma|ava|wdio)[.-](conf|config|workspace|setup)\b/, whole],
  [/^(\.mocharc|\.taprc|\.nycrc|\.c8rc|\.rspec$|phpunit\.xml|nextest\.toml$)/, whole],
  [/^vite\.config\./, (text) => /\btest ?:[\s\S]*/.exec(text)?.[0] ?? ''],
  [
    /^(pyproject\.toml|setup\.cfg)$/,
    inSections(/^\[(tool[.:])?(pytest|tox|coverage)\b/, /^(pytest|ini_options)\./),
  ],
  [/^Cargo\.toml$/, inSections(/^\[\[test\]\]/, /^(test|doctest|harness|autotests|default-members) ?=/)],
  [
    /^(\.npmrc|\.yarnrc|\.yarnrc\.yml|pnpm-workspace\.yaml)$/,
    linesLike(/script-?shell|node-?options|yarn-?path|if-present|^ *- ['"]?!/i),
  ],
  [/^(GNUmakefile|[Mm]akefile|[Jj]ustfile)$/, inMakefile],
  [/^(junit-platform\.properties|testng\.xml)$/, whole],
  [/^pom\.xml$/, inPom],
  [/^maven\.config$/, linesLike(/test|groups|surefire|^(-pl|--projects|-fn|--fail-never)/i)],
  [/\.gradle(\.kts)?$/, inBlocks(/^(tasks\b.{0,40}\b[tT]est|test)\b/)],
  [/^Rakefile$/, inBlocks(/TestTask\.|RSpec::Core::RakeTask\.|^task\b.{0,3}\b(test|spec)\b/)],
];

export function mayConfigureTests(path: string): boolean {
  return extractFor(path) !== undefined;
}

/** Equal for two versions of a file that run the tests alike. */
export function testConfigIn(path: string, text: string | undefined): string {
  return text === undefined ? '' : (extractFor(path)?.(text) ?? '');
}

function extractFor(path: string): Extract | undefined {
  if (path.startsWith(`${TASK_HARNESS}/verification/`)) return whole;
  const name = path.slice(path.lastIndexOf('/') + 1);
  return /[._](test|spec)\.\w+$/.test(name)
    ? undefined
    : CONFIGS.find(([pattern]) => pattern.test(name))?.[1];
}

export function packageJsonIn(
  text: string,
): { scripts: Map<string, string>; settings: Record<string, unknown> } | undefined {
  const settings = Manifest.safeParse(parseJsonObject(text)).data;
  const scripts = new Map(
    Object.entries(settings?.scripts ?? {}).map(([name, line]) => [name, String(line)]),
  );
  return settings && { scripts, settings };
}

function inPackageJson(text: string): string {
  const { scripts, settings: manifest } = packageJsonIn(text) ?? {};
  if (!scripts || !manifest) return text;
  const names = reachable(scripts, /(^|[:_-])(pre|post)?tests?($|[:_-])/);
  const settings = RUNNER_KEYS.filter((key) => key in manifest).map((key) =>
    JSON.stringify([key, manifest[key]]),
  );
  return [...names.map((name) => `${name}: ${scripts.get(name)}`), ...settings].join('\n');
}

/** Surefire's settings, without its version, and the properties that it reads. */
function inPom(text: string): string {
  const plugins = text.split('<plugin>').map((part) => part.split('</plugin>', 1)[0] ?? '');
  const surefire = plugins.slice(1).filter((plugin) => plugin.includes('maven-surefire-plugin'));
  const settings = surefire.flatMap(
    (plugin) => /<(configuration|executions)>[\s\S]*/.exec(plugin)?.[0] ?? [],
  );
  const properties =
    text.match(/<(skipTests|maven\.test\.[\w.]{1,40}|test|groups|excludedGroups)>[^<]*/g) ?? [];
  return [...settings, ...properties].join('').replace(/\s+/g, '');
}

/** The lines that start like this, with those indented below them. */
function inBlocks(start: RegExp): Extract {
  return (text) => {
    let depth = Number.POSITIVE_INFINITY;
    const lines = text.split('\n').filter((line) => {
      const indent = line.search(/\S/);
      if (indent >= 0 && indent <= depth) depth = start.test(line.trim()) ? indent : Number.POSITIVE_INFINITY;
      return indent >= depth;
    });
    return meaningfulLines(lines.join('\n')).join('\n');
  };
}

function inMakefile(text: string): string {
  const rules = new Map<string, string>();
  for (const block of text.split(/\n(?=[^\s#])/)) {
    const [, name] = /^([\w./-]+)[^:=\n]{0,200}[:=]/.exec(block) ?? [];
    if (name && name !== '.PHONY')
      rules.set(name, (rules.get(name) ?? '') + meaningfulLines(block).join('\n'));
  }
  return reachable(rules, /(^|[_-])(py)?(tests?|check)($|[_-])/i)
    .map((name) => rules.get(name))
    .join('\n');
}

/** The names that match, and those that their definitions mention, at any remove. */
export function reachable(definitions: Map<string, string>, start: RegExp): string[] {
  const names = new Set([...definitions.keys()].filter((name) => start.test(name)));
  for (const name of names) {
    const words = definitions.get(name)?.match(/[\w:./-]+/g) ?? [];
    for (const word of words) if (definitions.has(word)) names.add(word);
  }
  return [...names].sort();
}

/** The sections of a TOML or INI file with such a heading, and such keys in any other. */
export function inSections(heading: RegExp, key: RegExp): Extract {
  return (text) => {
    let isInside = false;
    const lines = meaningfulLines(text).filter((line) => {
      if (/^\[{1,2}[\w.:-]+\]/.test(line)) isInside = heading.test(line);
      return isInside || key.test(line);
    });
    return lines.join('\n');
  };
}

function linesLike(pattern: RegExp): Extract {
  return (text) =>
    meaningfulLines(text)
      .filter((line) => pattern.test(line))
      .join('\n');
}

function meaningfulLines(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith('#'));
}
