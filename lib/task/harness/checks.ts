import { shellWord } from '../../domain/messages/text/format.ts';
import { gitignoreOf } from '../../domain/policy/transfer-filter.ts';
import type { GitDir } from '../../infra/git/git.ts';
import type { Catalog } from './catalog.ts';
import type { Command, Condition, Profile } from './formats.ts';
import { type ProjectFacts, projectFacts } from './project-facts.ts';

/** One command of a verification. */
export interface Check {
  run: string;
  /** The profile's command, where `run` adds to it. */
  asWritten?: string;
  /** Any of these in the output means that no test ran, whatever the exit code. */
  emptyWhen: string[];
}

export interface Checks {
  profiles: Profile[];
  commands: Check[];
}

const ONE_RUNNER = /^(node\b[^&|;\n]* --test|jest|vitest)\b[^&|;\n]*$/;
const BARE_PYTEST = /python3 -m pytest(?=;|$)/;
const AMONG_TESTS = /(^|\/)tests?(\/|$)/;

/** A duration such as `0.000s` stands for any, since a busy machine takes longer to run nothing. */
export function ranNoTests({ emptyWhen }: Check, output: string): boolean {
  const timeless = (text: string): string => text.replace(/\b\d+\.\d+s\b/g, '0s');
  return emptyWhen.some((sign) => timeless(output).includes(timeless(sign)));
}

/** `trees` is the head and, after the agent, the final tree. `changed` is the paths of the patch. */
export async function checksFor(
  dir: GitDir,
  catalog: Catalog,
  { trees, changed }: { trees: string[]; changed?: string[] },
): Promise<Checks> {
  const facts = await Promise.all([...new Set(trees)].map((tree) => projectFacts(dir, tree)));
  return chooseChecks(catalog.profiles, facts, changed);
}

/** What holds in any of the trees applies, so that deleting a file does not get an agent out of a check. */
export function chooseChecks(all: Profile[], trees: ProjectFacts[], changed: string[] = []): Checks {
  const fitting = all.filter((profile) => trees.some((tree) => holds(profile.if, tree)));
  // A test can read any file, so no kind of file turns a profile off.
  const profiles = fitting.filter(
    ({ only_changed }) => !only_changed || (changed.length > 0 && changed.every(fileMatcher(only_changed))),
  );
  const commands = profiles.flatMap((profile) => checksOf(profile, trees));
  return { profiles, commands: [...new Map(commands.map((check) => [check.run, check])).values()] };
}

/** Among alternatives the last tree chooses, since that is where the command will run. */
function checksOf(profile: Profile, trees: ProjectFacts[]): Check[] {
  const latestFirst = trees.filter((tree) => holds(profile.if, tree)).reverse();
  const nameOf = (command: Command): string | Command => command.name ?? command;
  return [...new Set(profile.commands.map(nameOf))].flatMap((name) => {
    const alternatives = profile.commands.filter((command) => nameOf(command) === name);
    for (const tree of latestFirst) {
      const command = alternatives.find((each) => holds(each.if, tree));
      if (!command) continue;
      const emptyWhen = isOneRun(command, tree) ? command.empty_when : [];
      const run = pastSubmodules(command.run, tree);
      return run === command.run ? { run, emptyWhen } : { run, asWritten: command.run, emptyWhen };
    }
    return [];
  });
}

/** A bare pytest collects a submodule's own tests too, and runs nothing at all if one of those cannot be imported. */
function pastSubmodules(run: string, { submodules }: ProjectFacts): string {
  const foreign = submodules.filter((path) => !AMONG_TESTS.test(path));
  const flags = foreign.map((path) => ` --ignore=${shellWord(path)}`).join('');
  return run.replace(BARE_PYTEST, (pytest) => pytest + flags);
}

/** Of a script's several parts, one may find no tests while another fails. */
function isOneRun({ if: { script } }: Command, { scripts }: ProjectFacts): boolean {
  return !script || (ONE_RUNNER.test(scripts[script] ?? '') && !scripts[`post${script}`]);
}

function holds({ has, lacks, script, workspace_script, manager }: Condition, tree: ProjectFacts): boolean {
  return (
    (!manager || manager === tree.manager) &&
    (!script || Object.hasOwn(tree.scripts, script)) &&
    (!workspace_script || tree.workspaceScripts.some((each) => Object.hasOwn(each, workspace_script))) &&
    (!has || tree.files.some(matcher(has))) &&
    !(lacks && tree.files.some(matcher(lacks)))
  );
}

function matcher(patterns: string[]): (path: string) => boolean {
  const list = gitignoreOf(patterns.map((pattern) => pattern.normalize()));
  return (path) => list.ignores(path.normalize());
}

/** Only a pattern that ends in `/` matches a folder, so that `*.md` does not take in `notes.md/run.js`. */
function fileMatcher(patterns: string[]): (path: string) => boolean {
  const spelledOut = patterns.map((pattern) =>
    pattern.replace(/^(!?)([^/]+)\/$/, '$1**/$2/').replace(/\/$/, '/**'),
  );
  return matcher([...spelledOut, '!*/']);
}
