import {
  fixtureNameOf,
  harvest,
  isHarvested,
  keepFixture,
  type MergedChange,
} from '../../features/eval/harvest.ts';
import { mergedChanges } from '../../features/eval/history.ts';
import { requestBehind } from '../../features/eval/use-cases/harvest-merge.ts';
import { Reader } from '../../infra/markdown-reader/reader.ts';
import { UserError } from '../../util/user-error.ts';
import { ORIGIN } from '../clone/clone.ts';
import { catchUp, controlOfClone, mirrorOfClone, shareUnder } from '../clone/mirror.ts';
import { policyOfClone } from '../clone/policy.ts';
import { requireHistory } from '../create/freeze-direct.ts';
import type { CliContext } from '../ports/ports.ts';
import { isForeseen, type LocalProject } from '../project.ts';

export interface Harvester {
  onStart(name: string): void;
  /** With no refusal, it is a new fixture. */
  onEnd(name: string, refusal?: string): void;
}

/** Makes fixtures of the default branch's newest changes. */
export async function harvestHistory(
  { project, resources, signal }: CliContext,
  limit: number,
  told: Harvester,
): Promise<void> {
  const { clone, control, settings, origin, redactor } = project;
  await requireHistory(clone);
  const trunk = await clone.defaultBranch();
  // A fixture is shared, so it is made only of what origin has.
  const tip = trunk && origin ? await clone.commitAt(`refs/remotes/${ORIGIN}/${trunk.branch}`) : trunk?.sha;
  if (!tip)
    throw new UserError(
      `There is no history to harvest${origin ? ` on ${ORIGIN}'s default branch. Push or fetch it` : '. Commit some'} first.`,
    );
  await catchUp(project);
  const [policy, mirror, controlSha] = [
    await policyOfClone(clone, settings),
    await mirrorOfClone(project, resources),
    await control.tip(),
  ];
  for (const sha of [tip, controlSha]) await mirror.obtain(sha, sha);
  const field = {
    mirror,
    policy,
    controlSha,
    redactor,
    signal,
    dependencyManager: resources.dependencyManager,
  };
  const reader = new Reader();
  for (const change of await mergedChanges(mirror, tip, limit)) {
    const name = fixtureNameOf(change);
    if (await isHarvested(mirror, controlSha, change)) {
      told.onEnd(name, 'it has been harvested before');
      continue;
    }
    told.onStart(name);
    const fixture = await harvest(
      { ...change, request: () => requestOf(project, reader, change) },
      field,
    ).catch((fault: unknown) => (signal.aborted ? undefined : Promise.reject(fault)));
    if (!fixture) break;
    if ('tree' in fixture)
      field.controlSha = await keepFixture(await controlOfClone(project, mirror), name, fixture.tree);
    told.onEnd(name, 'refusal' in fixture ? fixture.refusal : undefined);
  }
  await shareUnder(project, policy);
}

/** From GitHub where that can be asked, and else from the commit's message. */
async function requestOf(
  { origin }: LocalProject,
  reader: Reader,
  { number, request }: MergedChange,
): ReturnType<MergedChange['request']> {
  try {
    if (!origin || !number) return await request();
    const { client } = await origin.access();
    return await requestBehind(client, reader, await client.pullRequest(number));
  } catch (fault) {
    if (!isForeseen(fault)) throw fault;
    return request();
  }
}
