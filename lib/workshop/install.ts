import type { Settings } from '../config/settings.ts';
import type { CommandResult } from '../outcome/commands.ts';
import { withEgress } from '../proxy/egress.ts';
import type { NetworkAccess } from '../proxy/network-access.ts';
import type { Box, Sandbox } from '../sandbox/sandbox.ts';
import { fillBox } from '../workspace/fill-box.ts';
import { ArchiveFailure, pack } from './archives.ts';
import type { Benches } from './benches.ts';
import type { Cache, Loan } from './cache.ts';
import type { Recipe, Surroundings } from './recipe.ts';
import { runLines } from './shell.ts';
import type { Survey } from './survey.ts';
import type { Turns } from './turns.ts';
import type { Project } from './workshop.ts';

/** What a worker's runs share. */
export interface Shop {
  sandbox: Sandbox;
  settings: Pick<Settings, 'setup' | 'network'>;
  benches: Benches;
  cache: Cache;
  turns: Turns;
}

export interface Order {
  key: string;
  survey: Survey;
  allow: NetworkAccess['allow'];
  /** Where the result is to be used. */
  box: Box;
}

export type Installation =
  | { status: 'installed' | 'cached'; hosts: string[]; loan: Loan }
  | { status: 'failed'; hosts: string[]; failed: CommandResult };

/** Runs that want the same key wait for the first, and then find it in the cache. */
export function installOnce(shop: Shop, project: Project, order: Order): Promise<Installation> {
  return shop.turns.take(order.key, project.signal, async () => {
    const loan = await shop.cache.borrow(order.key);
    if (loan) return { status: 'cached', hosts: loan.hosts, loan };
    return shop.benches.useLike(order.box, (box) => install(shop, project, { ...order, box }));
  });
}

async function install(
  shop: Shop,
  project: Project,
  { key, survey, allow, box }: Order,
): Promise<Installation> {
  const { recipe, commit } = survey;
  const reached = new Set<string>();
  await checkOut(shop, project, box, commit);
  const onReached = (host: string): void => void reached.add(host);
  const results = await runCommands(shop, project, { box, recipe, allow, onReached }, recipe.commands);
  const hosts = [...reached].sort();
  const failed = results.find(({ failure }) => failure);
  if (failed) return { status: 'failed', hosts, failed };
  const dock = { sandbox: shop.sandbox, box, signal: project.signal };
  try {
    const loan = await shop.cache.add(key, async (folder) => ({
      ...(await pack(dock, survey, folder)),
      hosts,
    }));
    return { status: 'installed', hosts, loan };
  } catch (error) {
    if (error instanceof ArchiveFailure) return { status: 'failed', hosts, failed: error.result };
    throw error;
  }
}

export async function checkOut(
  { sandbox }: Shop,
  { mirror }: Project,
  box: Box,
  commit: string,
): Promise<void> {
  await fillBox(sandbox, box, { mirror, branch: 'lathe-workshop', commit });
  await sandbox.handOver(box.workspace, box.home);
}

export function surroundingsOf({ sandbox, settings }: Shop, recipe: Recipe, box: Box): Surroundings {
  const { env, pathFirst } = recipe.surroundings(sandbox.locate(box));
  return { env: { ...env, ...settings.setup.env }, pathFirst };
}

export function runCommands(
  shop: Shop,
  { timeoutMs, signal, onBlocked }: Project,
  { box, recipe, ...access }: { box: Box; recipe: Recipe } & Omit<NetworkAccess, 'onBlocked'>,
  commands: string[],
): Promise<CommandResult[]> {
  return withEgress(shop.settings.network, { ...access, onBlocked }, (relay) =>
    runLines(shop.sandbox, { ...surroundingsOf(shop, recipe, box), box, relay, timeoutMs, signal }, commands),
  );
}
