import { join } from 'node:path';
import { type Pair, type PairResult, pairKey } from '../../lib/domain/outcome/evaluation.ts';
import { runPair } from '../../lib/features/eval/trials/pair.ts';
import { advanceEval, type Evaluation, evaluationOf } from '../../lib/features/eval/use-cases/evaluate.ts';
import type { HeldSprite } from '../../lib/features/fleet/worker/held-sprite.ts';
import { openSecrets } from '../../lib/features/secrets/use-cases/open-secrets.ts';
import { importGlobalSkills } from '../../lib/features/skills/use-cases/global-skills.ts';
import { sourceOf } from '../../lib/requests/runs/task-of.ts';
import { fetchSource } from '../../lib/task/pipeline/prepare/prepare.ts';
import { Interruption } from '../../lib/task/pipeline/task.ts';
import { contentFor, mirrorFor, type WorkerContext } from '../context.ts';
import { meterFor } from './ports.ts';
import { whileWatched } from './watch.ts';

/** Runs two of an eval's trials in a Sprite. `reason` gives the pair up instead. Safe to repeat. */
export async function takePair(
  context: WorkerContext,
  { intentId, pair }: { intentId: string; pair: Pair },
  { held, reason }: { held?: HeldSprite; reason?: string },
): Promise<void> {
  const { intents, trials } = context.store;
  const current = async (): Promise<Evaluation | undefined> => evaluationOf(await intents.getTask(intentId));
  const evaluation = await current();
  if (!evaluation) return;
  const { intent, run } = evaluation;
  const isDone = (await trials.results(run.id)).some((result) => pairKey(result) === pairKey(pair));
  if (intent.state === 'running' && !isDone) {
    if (!held && !reason) throw new Interruption('The job needs a Sprite, but was claimed without one');
    const result = held
      ? await runInSprite(context, evaluation, pair, held)
      : reason && { ...pair, unfinished: reason };
    if (result) await trials.keep(run.id, result);
  }
  await advanceEval(context, (await current()) ?? evaluation);
}

/** Undefined if the eval was canceled meanwhile. */
async function runInSprite(
  context: WorkerContext,
  { intent, run, plan }: Evaluation,
  pair: Pair,
  held: HeldSprite,
): Promise<PairResult | undefined> {
  const { resources, settings, log } = context;
  await held.empty();
  held.runId = run.id;
  await resources.sprites.announce(held);
  log.info(
    { intent: intent.id, run: run.id, sprite: held.name, pair: pairKey(pair) },
    'Took up a pair of trials',
  );
  const { mirror } = await mirrorFor(context, intent);
  await fetchSource(sourceOf(intent), mirror);
  const trials = {
    ...{ settings, resources, repository: mirror, agent: intent.payload },
    ...(await openSecrets(context, intent.payload.thread.repository)),
    workspace: held.workspace,
    content: contentFor(context, intent, mirror),
    runAgent: resources.runAgent,
    meter: meterFor(context, intent, run),
    scratch: join(resources.trialsFolder, held.name),
    globalSkills: await importGlobalSkills(context, intent.payload.globalSkills, mirror),
  };
  return whileWatched(context, { intentId: intent.id }, (signal) =>
    runPair({ ...trials, signal }, plan, pair),
  );
}
