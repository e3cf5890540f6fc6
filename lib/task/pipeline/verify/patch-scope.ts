import { posix } from 'node:path';
import type { NotRun, Verification } from '../../../domain/outcome/verification.ts';
import { type CheckRun, hasFailed, reachedLimit } from '../../../domain/test-results/results.ts';
import { counterpartOf } from '../../../domain/test-results/verdict.ts';
import { changedPaths } from '../../../infra/git/diff.ts';
import { treeOf } from '../../../infra/git/objects.ts';
import { pathText } from '../../../infra/git/paths.ts';
import { type Check, isForTests } from '../../checks/check.ts';
import { chooseChecks } from '../../checks/choose-checks.ts';
import { checksOfProfile } from '../../checks/profiles.ts';
import { type Scope, scopeOf } from '../../checks/scope.ts';
import type { Manifests } from '../../projects/manifests.ts';
import { nameOf } from '../../projects/project.ts';
import { readManifests } from '../../projects/read-manifests.ts';
import { catalogOf } from '../prepare/method.ts';
import type { Baselines, Task, TaskPorts } from '../task.ts';
import type { Candidate } from './examine-tests.ts';

export interface PatchScope extends Scope {
  /** The paths that the agent changed. What git's own merge brings is not among them. */
  changed: string[];
  manifests: Manifests;
  /** Those beside the tests that apply on the head too, but only to such a patch, so that the baseline lacks them. */
  beyondBaseline: Check[];
}

export async function patchScopeOf(
  { tree, onto, merge }: Candidate,
  task: Task,
  { mirror }: TaskPorts,
): Promise<PatchScope> {
  const changedSince = async (before: string): Promise<string[]> =>
    (await changedPaths(mirror, { before, after: tree })).map(({ path }) => pathText(path));
  const sinceHead = await changedSince(await treeOf(mirror, onto));
  const changed = merge ? await changedSince(merge.tree) : sinceHead;
  const manifests = await readManifests(mirror, tree);
  // What git's own merge takes away, such as a script, was removed on the base.
  const head = tree === merge?.tree ? [] : [await readManifests(mirror, onto)];
  const { profiles } = await catalogOf(task, mirror);
  const checks = chooseChecks(task.policy, profiles, [...head, manifests], changed);
  // A merge also affects a project by leaving out what the base did to it.
  const scope = await scopeOf(mirror, checks, { tree, manifests, changed: [...sinceHead, ...changed] });
  const forSuchPatches = checks.profiles
    .filter(({ only_changed }) => only_changed)
    .flatMap((profile) => checksOfProfile(profile, head).map(({ run }) => run));
  const beyondBaseline = scope.commands.filter(
    ({ run, kind }) => kind !== 'test' && forSuchPatches.includes(run),
  );
  return { ...scope, changed, manifests, beyondBaseline };
}

/** Baselines are of all projects. These hold only what the patch's run can be compared with. */
export function baselinesWithin({ spared, commands }: Scope, all: Baselines): Baselines {
  const isWithin = (command: string, project = ''): boolean =>
    !spared.includes(project) || commands.some(({ run }) => run === command);
  return {
    ...all,
    async of(commit) {
      const { setup, results } = await all.of(commit);
      return {
        setup,
        results: results.filter(({ command, project, isSetup }) => isSetup || isWithin(command, project)),
      };
    },
    again: (commit) => all.again(commit, (check) => isForTests(check) && isWithin(check.run, check.project)),
  };
}

/** A linter that hung in the baseline can hold nothing, and would take as long again. */
export function isHopeless(check: Check, baseline: CheckRun): boolean {
  return (
    !isForTests(check) && baseline.results.some((each) => each.command === check.run && reachedLimit(each))
  );
}

/** What a patch's run leaves out. `baseline` is of all projects. */
export function notRunIn(scope: Scope, run: CheckRun, baseline: CheckRun): NotRun[] {
  const isRed = (name: string): boolean =>
    baseline.results.some((each) => each.project === name && each.kind === 'test' && hasFailed(each));
  const present = new Set(scope.layout.projects.map(nameOf));
  const planned = { results: scope.commands.map((check) => ({ ...check, command: check.run })) };
  const removed = baseline.results.filter(
    (each) =>
      each.project && !each.isSetup && !present.has(each.project) && !counterpartOf(each, baseline, planned),
  );
  const unready = run.setup.unready?.map(({ project }) => project) ?? [];
  const entry = (because: NotRun['because'], name: string): NotRun => ({ name, because });
  return [
    ...removed.map(({ command }) => entry('removed', command)),
    ...unready.map((name) => entry('not_set_up', name)),
    ...scope.leftOut.map(({ run, needs }) => ({ ...entry('needs', run), needs })),
    ...scope.commands
      .filter((check) => isHopeless(check, baseline))
      .map(({ run }) => entry('never_ends', run)),
    ...scope.spared
      .filter((name) => !unready.includes(name))
      .map((name) => entry(isRed(name) ? 'unaffected_and_failing' : 'unaffected', name)),
    ...scope.layout.unexamined.map((folder) => entry('unexamined', folder)),
  ];
}

/** Where the commands came from. A project stands as a profile of version 0, with its manifest as the source. */
export function sourcesOf({ projects, profiles }: Scope, { policy }: Task): Verification['profiles'] {
  if (policy.verify !== 'auto') return [];
  return [
    ...projects.map((each) => ({
      id: nameOf(each),
      version: 0,
      source: posix.join(each.folder, each.because),
    })),
    ...profiles.map(({ id, version, source }) => ({ id, version, source })),
  ];
}
