import { gitignoreOf } from '../../domain/policy/transfer-filter.ts';
import type { Command, Condition, Profile } from '../harness/formats.ts';
import { managerOf } from '../projects/ecosystems/node/managers.ts';
import { membersOf } from '../projects/ecosystems/node/package.ts';
import { isOneRun, scriptsIn } from '../projects/ecosystems/node/scripts.ts';
import type { Manifests } from '../projects/manifests.ts';
import type { Check } from './check.ts';

type WrittenCheck = Omit<Check, 'kind'> & Partial<Pick<Check, 'kind'>>;

/** Those that apply in any of the trees, to a patch of the `changed` paths. */
export function profilesFor(all: Profile[], trees: Manifests[], changed: string[]): Profile[] {
  return all
    .filter((profile) => trees.some((tree) => holds(profile.if, tree)))
    .filter(
      ({ only_changed }) => !only_changed || (changed.length > 0 && changed.every(fileMatcher(only_changed))),
    );
}

/** Among alternatives the last tree chooses, since that is where the command will run. */
export function checksOfProfile(profile: Profile, trees: Manifests[]): WrittenCheck[] {
  const latestFirst = trees.filter((tree) => holds(profile.if, tree)).reverse();
  const nameOf = (command: Command): string | Command => command.name ?? command;
  return [...new Set(profile.commands.map(nameOf))].flatMap((name) => {
    const alternatives = profile.commands.filter((command) => nameOf(command) === name);
    for (const tree of latestFirst) {
      const command = alternatives.find((each) => holds(each.if, tree));
      if (!command) continue;
      const { script } = command.if;
      const emptyWhen = !script || isOneRun(script, scriptsIn(tree)) ? command.empty_when : [];
      return { run: command.run, kind: command.kind, emptyWhen };
    }
    return [];
  });
}

function holds({ has, lacks, script, workspace_script, manager }: Condition, tree: Manifests): boolean {
  const hasScript = (name: string, folder = ''): boolean => Object.hasOwn(scriptsIn(tree, folder), name);
  const members = (): string[] => membersOf(tree, { isPnpm: managerOf(tree).name === 'pnpm' });
  return (
    (!manager || manager === managerOf(tree).name) &&
    (!script || hasScript(script)) &&
    (!workspace_script || members().some((folder) => hasScript(workspace_script, folder))) &&
    (!has || [...tree.paths].some(matcher(has))) &&
    !(lacks && [...tree.paths].some(matcher(lacks)))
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
