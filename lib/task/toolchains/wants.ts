import { posix } from 'node:path';
import semver from 'semver';
import type { Policy } from '../../domain/policy/policy.ts';
import { POLICY_PATH } from '../../domain/policy/policy-problem.ts';
import type { Wish } from '../projects/ecosystem.ts';
import { type Manifests, wordsOf } from '../projects/manifests.ts';
import type { Project } from '../projects/project.ts';
import type { Program } from './program.ts';
import { anyPackage, programNamed } from './programs.ts';
import { ANY, intersection, NONE, rangeOf, runtimeFor } from './ranges.ts';
import { wishesIn } from './version-files.ts';

/** A program that the commands of one folder are to have. */
export interface Want {
  /** Such as `node` or `rust`. */
  name: string;
  program: Program;
  folder: string;
  range: string;
  /** What will do if nothing in `range` can be had, where that is only preferred. */
  widerRange?: string;
  /** The version as it was written, and where. Absent if nothing names one. */
  asked?: Pick<Wish, 'version' | 'file'>;
  /** No other release stands in for one that is not offered. */
  isStrict: boolean;
  /** Without it, nothing runs. Any other is given if it can be had. */
  isRequired: boolean;
}

/** What a tree asks for. */
export interface Wanted {
  /** The root's come first. */
  wants: Want[];
  /** Versions that cannot be read, and listed programs that Lathe does not know. */
  ignored: Wish[];
}

export type ToolPolicy = Pick<Policy, 'setup' | 'verify' | 'tools'>;

/** Every sandbox has these, so they are worth a look only if something depends on their version. */
const ALWAYS_THERE = ['node', 'npm'];
/** A file may repeat one without end. */
const MAX_WISHES = 6;

/** Which programs a tree's commands need, in which versions, and which file says so. `more` are programs that they may call. */
export function wantedBy(
  policy: ToolPolicy,
  { texts }: Manifests,
  projects: Project[],
  more: string[] = [],
): Wanted {
  const { setup, verify, tools } = policy;
  const folders = [...new Set(['', ...projects.map(({ folder }) => folder)])];
  const inFiles = new Map([...new Set(folders.flatMap(upFrom))].map((each) => [each, wishesIn(each, texts)]));
  // A project that has one of these lends it to the root, in its own version.
  const ofProjects = needsOf(
    [],
    projects.flatMap((project) => project.tools),
    tools,
  ).map(({ name }) => name);
  const lines = verify === 'auto' ? projects.flatMap(({ checks }) => checks.map(({ run }) => run)) : verify;
  const isLoose = (key: string): boolean => !ofProjects.includes(programNamed(key)?.names[0] ?? key);
  const loose = [...Object.keys(tools), ...programsIn([setup, lines].flat()), ...more.toSorted()].filter(
    isLoose,
  );

  const wants = folders.flatMap((folder) => {
    const here = projects.filter((project) => project.folder === folder);
    const isRun = ({ install, checks }: Project): boolean =>
      (setup === 'auto' && install !== undefined) || (verify === 'auto' && checks.length > 0);
    const required = here.filter(isRun).flatMap((project) => project.tools);
    const listed = inFiles.get(folder)?.flatMap(({ program, isListed }) => (isListed ? program : [])) ?? [];
    const optional = [...here.flatMap((project) => project.tools), ...listed, ...(folder ? [] : loose)];
    const own = here.flatMap(({ versions = [] }) =>
      versions.map((wish) => ({ ...wish, file: posix.join(folder, wish.file) })),
    );
    const [near = [], ...far] = upFrom(folder).map((each) => inFiles.get(each) ?? []);
    const pinsFirst = [
      ...own.filter(({ isLimit }) => !isLimit),
      ...near,
      ...own.filter(({ isLimit }) => isLimit),
    ];
    const wishes = [...pinsFirst, ...far.flat()];
    const needs = needsOf(required, optional, tools);
    const ofRuntimes = needs.flatMap((need) => runtimeWish(need, wishes, tools) ?? []);
    return needs.map((need) => {
      const version = versionOf(need, [...wishes, ...ofRuntimes], tools);
      return { ...need, ...version, folder, isRequired: need.isRequired || version.isStrict };
    });
  });

  const isIgnored = ({ program, version, isListed }: Wish & { isListed?: boolean }): boolean => {
    const row = programNamed(program);
    return row ? rangeOf(version, row) === undefined : Boolean(isListed) && !Object.hasOwn(tools, program);
  };
  return {
    wants: wants.filter(({ name, asked, isRequired }) => isRequired || asked || !ALWAYS_THERE.includes(name)),
    ignored: [...inFiles.values()].flat().filter(isIgnored),
  };
}

/** A program that a run needs whatever its tree says, such as a service's server. The policy's `tools` wins here too. */
export function wantOf(name: string, { tools }: Pick<Policy, 'tools'>, wish?: Omit<Wish, 'program'>): Want {
  const program = programNamed(name) ?? anyPackage(name);
  const need = { name: program.names[0], program, isRequired: true };
  return { ...need, folder: '', ...versionOf(need, wish ? [{ ...wish, program: name }] : [], tools) };
}

/** The known programs that shell lines start. */
export function programsIn(lines: string[]): string[] {
  const commands = lines.flatMap((line) => line.split(/[\n;&|(`]/));
  const firstWords = commands.flatMap((command) => wordsOf(command.replace(/^(\s*\w+=\S*\s)+/, ''))[0] ?? []);
  return firstWords.filter(programNamed);
}

type Need = Pick<Want, 'name' | 'program' | 'isRequired'>;

/** With what each runs on and calls. Of two rows for one program, a variant such as `python3-venv` is the one that counts. */
function needsOf(required: string[], optional: string[], tools: Policy['tools']): Need[] {
  const needs = new Map<string, Need>();
  function add(key: string, isRequired: boolean): void {
    const program = programNamed(key) ?? (Object.hasOwn(tools, key) ? anyPackage(key) : undefined);
    if (!program) return;
    const [name] = program.names;
    if (program.runsOn) add(program.runsOn, isRequired);
    const known = needs.get(name);
    needs.set(name, {
      name,
      program: known && program.names.includes(key) ? known.program : program,
      isRequired: isRequired || Boolean(known?.isRequired),
    });
    for (const called of program.calls ?? []) add(called, false);
  }
  for (const key of required) add(key, true);
  for (const key of optional) add(key, false);
  return [...needs.values()];
}

/** The limit that a program's version puts on what it runs on, as pnpm 11 does on Node. */
function runtimeWish(need: Need, wishes: Wish[], tools: Policy['tools']): Wish | undefined {
  const { runsOn: program } = need.program;
  const { range, asked } = versionOf(need, wishes, tools);
  const version = runtimeFor(range, need.program);
  return program && version && asked ? { program, version, file: asked.file, isLimit: true } : undefined;
}

function versionOf(
  { name, program }: Need,
  wishes: Wish[],
  tools: Policy['tools'],
): Pick<Want, 'range' | 'widerRange' | 'asked' | 'isStrict'> {
  const isOwn = (other: string): boolean => (programNamed(other)?.names[0] ?? other) === name;
  const [, set] = Object.entries(tools).find(([key]) => isOwn(key)) ?? [];
  if (set !== undefined)
    return {
      range: rangeOf(set, program) ?? NONE,
      asked: { version: set, file: POLICY_PATH },
      isStrict: true,
    };

  const own = wishes.filter((each) => isOwn(each.program));
  const firm = own.filter(({ isPreference }) => !isPreference).slice(0, MAX_WISHES);
  const wider = narrowedBy(firm, program);
  const preferred = narrowedBy([...firm, ...own.filter(({ isPreference }) => isPreference)], program);
  return {
    ...preferred,
    ...(preferred.range !== wider.range && { widerRange: wider.range }),
    isStrict: false,
  };
}

/** The first wish decides. Later ones narrow it, unless they contradict it. */
function narrowedBy(wishes: Wish[], program: Program): Pick<Want, 'range' | 'asked'> {
  let range = ANY;
  let chosen: Wish | undefined;
  for (const wish of wishes) {
    const own = rangeOf(wish.version, program);
    if (own === undefined) continue;
    // Another pin is that of another tool, or of a folder further up.
    if (chosen && !chosen.isLimit && !wish.isLimit) continue;
    const both = intersection(range, own);
    if (chosen && (both === NONE || semver.subset(range, own))) continue;
    if (!chosen || chosen.isLimit) chosen = wish;
    range = both;
  }
  const asked = chosen && !chosen.isUnstated ? { version: chosen.version, file: chosen.file } : undefined;
  return { range, asked };
}

/** A folder, and each above it. */
function upFrom(folder: string): string[] {
  return folder ? [folder, ...upFrom(posix.dirname(folder).replace(/^\.$/, ''))] : [''];
}
