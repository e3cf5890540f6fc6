import { join } from 'node:path';
import { doubtsAbout, figuresOf, fixtureRows, sizeText } from '../../../lib/domain/messages/evaluation.ts';
import { oneLine } from '../../../lib/domain/messages/text/markdown.ts';
import { agentRunsOf, type EvalRecord } from '../../../lib/domain/outcome/evaluation.ts';
import { listFixtures } from '../../../lib/features/eval/fixtures/fixture.ts';
import { type EvalRequest, prepareEval, runEval } from '../../../lib/features/eval/local/evaluate.ts';
import { harvestHistory } from '../../../lib/features/eval/local/harvest.ts';
import { Control } from '../../../lib/local/clone/control.ts';
import { type SandboxFlag, warnOfNoSandbox, withCliContext } from './context.ts';
import { EXIT, type ExitCode } from './exit.ts';
import type { Invocation } from './invocation.ts';
import { columns, indented } from './layout.ts';
import type { Screen } from './screen.ts';

const COLOURS = { proven: 'green', unproven: 'yellow', rejected: 'red' } as const;

interface RunFlags
  extends SandboxFlag,
    Pick<EvalRequest, 'candidateRef' | 'baselineRef' | 'mode' | 'runner' | 'model' | 'trials'> {
  budget?: number;
  timeout?: number;
  claude: boolean;
}

/** `lathe eval list` */
export async function list({ place, screen }: Invocation, { json }: { json?: boolean }): Promise<void> {
  const control = await Control.open(place);
  const found = await listFixtures(control.clone.gitDir, await control.tip());
  const fixtures = found.map(({ name, tree, manifest: { mode, created_at = null, title } }) => {
    return { name, from: tree ? 'repository' : 'lathe', mode, created_at, title };
  });
  const rows = fixtures.map(({ name, from, mode, created_at, title }) => {
    return [name, from, mode, created_at?.slice(0, 10) ?? '-', oneLine(title)];
  });
  if (json) screen.json(fixtures);
  else screen.print(columns(rows));
}

/** `lathe eval run` */
export function run(at: Invocation, names: string[], flags: RunFlags): Promise<ExitCode> {
  const { screen } = at;
  const { budget, timeout, claude } = flags;
  const request = { ...flags, names, budgetUsd: budget, timeoutSeconds: timeout, isDry: !claude };
  return withCliContext(at, flags, async (cli, interruptible) => {
    const { project, signal } = cli;
    const prepared = await prepareEval(cli, request);
    const { plan, budgetUsd, context } = prepared;
    warnOfNoSandbox(cli, context.agent.runner, screen);
    if (!request.isDry) {
      screen.note(sizeText(plan, budgetUsd));
      for (const doubt of doubtsAbout(plan, budgetUsd)) screen.warn(doubt);
      if (plan.baseline && screen.hasTerminal && !(await screen.confirm('Start it?'))) return EXIT.canceled;
    }
    let started = 0;
    const { record, path } = await interruptible(() =>
      runEval(project, prepared, ({ fixture, trial, isRerun }, arm) => {
        const place = isRerun ? 'Rerun' : `${Math.min(++started, agentRunsOf(plan))}/${agentRunsOf(plan)}`;
        screen.step(`${place} ${fixture}, trial ${trial}, ${arm}`);
      }),
    );
    screen.rest();
    const isGood = show(screen, record);
    screen.print(`\nRecord  ${screen.path(join(project.clone.controlFolder, path))}`);
    if (signal.aborted) return EXIT.canceled;
    return isGood && !record.pairs.some(({ unfinished }) => unfinished) ? EXIT.done : EXIT.failed;
  });
}

/** `lathe eval harvest` */
export function harvest(at: Invocation, flags: SandboxFlag & { limit: number }): Promise<ExitCode> {
  const { screen } = at;
  return withCliContext(at, flags, async (cli, interruptible) => {
    warnOfNoSandbox(cli, 'command', screen);
    let made = 0;
    await interruptible(() =>
      harvestHistory(cli, flags.limit, {
        onStart: (name) => screen.step(`Trying ${name}`),
        onEnd(name, refusal) {
          if (!refusal) made++;
          screen.print(`${name}  ${refusal ? `passed over: ${oneLine(refusal)}` : 'admitted'}`);
        },
      }),
    );
    screen.rest();
    screen.print(`${made} new fixture(s).`, 'bold');
    return cli.signal.aborted ? EXIT.canceled : EXIT.done;
  });
}

/** False for a candidate that is rejected, or that failed a trial with no baseline to be judged by. */
function show(screen: Screen, record: EvalRecord): boolean {
  const { comparison, pairs, isDry } = record;
  const passes = pairs.filter(({ candidate }) => candidate?.passed).length;
  if (comparison) {
    screen.print(`${comparison.verdict}: ${comparison.reason}`, COLOURS[comparison.verdict]);
    screen.print(indented(columns(figuresOf(comparison))));
  } else if (isDry)
    screen.print(
      'No agent ran, so this shows only that each fixture can be set up, and does not pass by itself.',
    );
  else
    screen.print(`${passes} of ${pairs.length} trial(s) passed.`, passes === pairs.length ? 'green' : 'red');
  screen.print(`\n${columns(fixtureRows(record))}`);
  return comparison ? comparison.verdict !== 'rejected' : passes === (isDry ? 0 : pairs.length);
}
