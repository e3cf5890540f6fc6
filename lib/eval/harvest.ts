import { amendControl, type ControlBranch } from '../control-branch/amend.ts';
import { changedPaths, treesOfChanges } from '../git/diff.ts';
import type { Mirror } from '../git/mirror.ts';
import { treeOf } from '../git/objects.ts';
import { gitPath, pathText } from '../git/paths.ts';
import { editTree, file, folder } from '../git/trees.ts';
import { readCatalog } from '../harness/catalog.ts';
import { belongsToTests } from '../harness/test-cases.ts';
import type { Policy } from '../policy/policy.ts';
import type { Redactor } from '../redact/redactor.ts';
import { checksOf } from '../task/method.ts';
import { json } from '../task/task-files.ts';
import type { Workshop } from '../workshop/workshop.ts';
import { FIXTURES, listFixtures, type Manifest } from './fixture.ts';
import { failureUnder } from './hidden-tests.ts';

const HARVESTED = 'merged-';
const KEPT = 60;
/** A test that fails now and then would be taken for a skill's doing. */
const ROUNDS = 3;
const DIFF_BLOCK = /^(`{3,}|~{3,}) *(diff|patch|suggestion)\b.*?^\1/gms;

/** A change that was merged, as two commits. */
export interface MergedChange {
  before: string;
  after: string;
  number?: number;
  mergedAt: string;
  /** Asked only of a change that is admitted. `numbers` are the issues and pull requests that it mentions. */
  request(): Promise<{ title: string; text: string; numbers: number[] }>;
}

export interface Field {
  mirror: Mirror;
  workshop: Workshop;
  redactor: Redactor;
  policy: Policy;
  controlSha?: string;
  signal: AbortSignal;
}

export function fixtureNameOf({ number, after }: MergedChange): string {
  return HARVESTED + (number ?? after.slice(0, 7));
}

/** The tree of a fixture whose hidden tests fail before the change and pass after it, or why there is none. */
export async function harvest(
  change: MergedChange,
  field: Field,
): Promise<{ tree: string } | { refusal: string }> {
  const { mirror, workshop, policy, signal, redactor } = field;
  const trees = { before: await treeOf(mirror, change.before), after: await treeOf(mirror, change.after) };
  const edits = await changedPaths(mirror, trees);
  const tests = edits.filter(({ path }) => belongsToTests(pathText(path)));
  if (!tests.some(({ after }) => after)) return { refusal: 'it adds or changes no test' };
  if (tests.length === edits.length) return { refusal: 'it changes only tests' };
  const catalog = await readCatalog(mirror, field.controlSha);
  const { commands } = await checksOf({ policy }, mirror, catalog, { trees: [trees.before] });
  if (commands.length === 0) return { refusal: 'Lathe finds no checks to run' };

  const hidden = {
    tree: (await treesOfChanges(mirror, tests)).after,
    removes: tests.flatMap(({ path, after }) => (after ? [] : pathText(path))),
    checks: commands.map(({ run }) => run),
  };
  const project = {
    ...{ mirror, policy, signal, subject: fixtureNameOf(change), isFork: false, onBlocked: () => {} },
    ...{ trunkSha: change.before, headSha: change.before, timeoutMs: policy.limits.timeout_minutes * 60_000 },
  };
  for (let round = 0; round < ROUNDS; round++) {
    const when = round > 0 ? ' at times' : '';
    if (!(await failureUnder(hidden, { ...trees, after: trees.before }, { project, workshop })))
      return { refusal: `its tests pass${when} without it` };
    const failure = await failureUnder(hidden, trees, { project, workshop });
    if (failure) return { refusal: `its tests fail${when} with it: ${await redactor.redact(failure)}` };
  }

  const { title, text, numbers } = await change.request();
  const manifest: Manifest = {
    schema_version: 1,
    title: await redactor.redact(title),
    mode: 'process',
    expects: 'change',
    checks: hidden.checks,
    touches: edits.filter((edit) => edit.before && !tests.includes(edit)).map(({ path }) => pathText(path)),
    removes: hidden.removes,
    setup: policy.setup,
    verify: policy.verify,
    created_at: change.mergedAt,
    numbers: [...new Set([...(change.number ? [change.number] : []), ...numbers])],
    commit: change.after,
  };
  const request = `# ${title}\n\n${text.replace(DIFF_BLOCK, '')}`.trim();
  const tree = await editTree(mirror, undefined, [
    file('manifest.json', json(manifest)),
    file('task.md', `${await redactor.redact(request)}\n`),
    folder('seed', trees.before),
    folder('hidden', hidden.tree),
  ]);
  return { tree };
}

/** The oldest harvested ones make room, since a fixture wears out as skills are tuned against it. */
export function keepFixture(control: ControlBranch, name: string, tree: string): Promise<string> {
  return amendControl(control, `Harvest the fixture ${name}`, async (tip) => {
    const others = (await listFixtures(control.mirror, tip)).filter(
      (each) => each.name.startsWith(HARVESTED) && each.name !== name,
    );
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
