import type { Policy } from '../../domain/policy/policy.ts';
import { changedPaths, treesOfChanges } from '../../infra/git/diff.ts';
import { git } from '../../infra/git/git.ts';
import type { Mirror } from '../../infra/git/mirror.ts';
import { readFiles, resolve, treeOf } from '../../infra/git/objects.ts';
import { gitPath, pathText } from '../../infra/git/paths.ts';
import { editTree, file, folder, listTree } from '../../infra/git/trees.ts';
import { amendControl, type ControlBranch } from '../../task/archive/amend.ts';
import type { DependencyManager } from '../../task/dependencies/dependency-manager.ts';
import { readCatalog } from '../../task/harness/catalog.ts';
import { belongsToTests, casesIn } from '../../task/harness/test-files/test-cases.ts';
import { checksOf } from '../../task/pipeline/prepare/method.ts';
import { json } from '../../task/pipeline/record/task-files.ts';
import type { Redactor } from '../../util/redact/redactor.ts';
import { ageOf, FIXTURES, type Fixture, HARVESTED, listFixtures, type Manifest } from './fixture.ts';
import { runHiddenTests } from './hidden-tests.ts';

const MOST_PRINTS = 5;
const KEPT = 60;
/** A test that fails now and then would be taken for a skill's doing. */
const ROUNDS = 3;
const RUN_TRAILER = /(?<=Lathe-Run: )run_[\w-]+/g;
const DIFF_BLOCK = /^(`{3,}|~{3,}) *(diff|patch|suggestion)\b.*?^\1/gms;

/** A change that was merged, as two commits. */
export interface MergedChange {
  before: string;
  after: string;
  number?: number;
  /** Asked only of a change that is admitted. `numbers` are the issues and pull requests that it mentions. */
  request(): Promise<{ title: string; text: string; numbers: number[] }>;
}

/** What a worker or the local CLI gives a harvest. */
export interface HarvestContext {
  control: ControlBranch;
  /** Absent if there is no control branch yet. */
  controlSha?: string;
  dependencyManager: DependencyManager;
  redactor: Redactor;
  policy: Policy;
  signal: AbortSignal;
  /** Not called for a change that is a fixture already. */
  onStart?(name: string): void;
}

export function fixtureNameOf({ number, after }: MergedChange): string {
  return HARVESTED + (number ?? after.slice(0, 7));
}

/** Commits a fixture of the change to the control branch, or says why it makes none. */
export async function harvest(
  change: MergedChange,
  context: HarvestContext,
): Promise<{ commit: string } | { refusal: string }> {
  const { control, controlSha } = context;
  const name = fixtureNameOf(change);
  if (controlSha && (await resolve(control.mirror, `${controlSha}:${FIXTURES}/${name}`)))
    return { refusal: 'it has been harvested before' };
  context.onStart?.(name);
  const fixture = await buildFixture(change, context);
  return 'tree' in fixture ? { commit: await keepFixture(control, name, fixture.tree) } : fixture;
}

/** The tree of a fixture whose hidden tests fail before the change and pass after it. */
async function buildFixture(
  change: MergedChange,
  { control: { mirror }, controlSha, dependencyManager, policy, signal, redactor }: HarvestContext,
): Promise<{ tree: string } | { refusal: string }> {
  const trees = { before: await treeOf(mirror, change.before), after: await treeOf(mirror, change.after) };
  const edits = await changedPaths(mirror, trees);
  const tests = edits.filter(({ path }) => belongsToTests(pathText(path)));
  if (!tests.some(({ after }) => after)) return { refusal: 'it adds or changes no test' };
  if (tests.length === edits.length) return { refusal: 'it changes only tests' };
  const origin = await originOf(mirror, change);
  const oldestKept = controlSha && (await harvestedAt(mirror, controlSha))[KEPT - 1];
  if (oldestKept && Date.parse(origin.created_at) < ageOf(oldestKept))
    return { refusal: `it is older than the ${KEPT} that are kept` };
  const catalog = await readCatalog(mirror, controlSha);
  const { commands } = await checksOf({ policy }, mirror, catalog, { trees: [trees.before] });
  if (commands.length === 0) return { refusal: 'Lathe finds no checks to run' };

  const hidden = (await treesOfChanges(mirror, tests)).after;
  const given = {
    checks: commands.map(({ run }) => run),
    removes: tests.flatMap(({ path, after }) => (after ? [] : pathText(path))),
  };
  const project = {
    ...{ mirror, policy, signal, subject: fixtureNameOf(change), isFork: false, isSealed: true },
    onBlocked: () => {},
    ...{ trunkSha: change.before, headSha: change.before, timeoutMs: policy.limits.timeout_minutes * 60_000 },
  };
  const run = (after: string): ReturnType<typeof runHiddenTests> =>
    runHiddenTests({ ...given, hidden, prints: [] }, { ...trees, after }, { project, dependencyManager });
  let prints = await caseNamesIn(mirror, hidden);
  for (let round = 0; round < ROUNDS; round++) {
    const when = round > 0 ? ' at times' : '';
    const without = await run(trees.before);
    if (without.output === undefined) return { refusal: 'the setup fails without it' };
    if (!without.failure) return { refusal: `its tests pass${when} without it` };
    const { failure, output } = await run(trees.after);
    if (failure) return { refusal: `its tests fail${when} with it: ${await redactor.redact(failure)}` };
    prints = prints.filter((name) => output?.includes(name));
  }

  const { title, text, numbers } = await change.request();
  const manifest: Manifest = {
    schema_version: 1,
    title: await redactor.redact(title),
    mode: 'process',
    expects: 'change',
    ...given,
    prints: prints.slice(-MOST_PRINTS),
    touches: edits.filter((edit) => edit.before && !tests.includes(edit)).map(({ path }) => pathText(path)),
    setup: policy.setup,
    verify: policy.verify,
    ...origin,
    numbers: [...new Set([...(change.number ? [change.number] : []), ...numbers])],
    commit: change.after,
  };
  const request = `# ${title}\n\n${text.replace(DIFF_BLOCK, '')}`.trim();
  const tree = await editTree(mirror, undefined, [
    file('manifest.json', json(manifest)),
    file('task.md', `${await redactor.redact(request)}\n`),
    folder('seed', trees.before),
    folder('hidden', hidden),
  ]);
  return { tree };
}

/** By its first commit, since a change is always merged after the run that made it. */
async function originOf(
  mirror: Mirror,
  { before, after }: MergedChange,
): Promise<Required<Pick<Manifest, 'created_at' | 'runs'>>> {
  const commits = (await git(mirror, ['log', '-z', '--format=%at %B', `${before}..${after}`]))
    .split('\0')
    .filter(Boolean);
  const seconds = Math.min(...commits.map((commit) => Number.parseInt(commit, 10)));
  return {
    created_at: new Date(seconds * 1000).toISOString(),
    runs: [...new Set(commits.join('\n').match(RUN_TRAILER))],
  };
}

async function caseNamesIn(mirror: Mirror, tree: string): Promise<string[]> {
  const files = await listTree(mirror, tree);
  const ids = files.map(({ id }) => id);
  const texts = await readFiles(mirror, ids);
  const names = files.flatMap(({ path }, i) => casesIn(pathText(path), texts[i]?.toString()));
  return [...new Set(names)].filter(Boolean);
}

/** Newest first. */
async function harvestedAt(mirror: Mirror, controlSha: string): Promise<Fixture[]> {
  return (await listFixtures(mirror, controlSha)).filter(({ name }) => name.startsWith(HARVESTED));
}

/** The oldest harvested ones make room, since a fixture proves less as skills are tuned against it. */
function keepFixture(control: ControlBranch, name: string, tree: string): Promise<string> {
  return amendControl(control, `Harvest the fixture ${name}`, async (tip) => {
    const others = (await harvestedAt(control.mirror, tip)).filter((each) => each.name !== name);
    const evicted = others
      .slice(KEPT - 1)
      .map((each) => ({ path: gitPath(`${FIXTURES}/${each.name}`), remove: true as const }));
    return [...evicted, folder(`${FIXTURES}/${name}`, tree)];
  });
}

export function numbersIn(text: string): number[] {
  return Array.from(
    text.matchAll(/(?<![\w&])#(\d{1,9})\b|\/(?:pull|issues)\/(\d{1,9})\b/g),
    ([, short, long]) => Number(short ?? long),
  );
}
