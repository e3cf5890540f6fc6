import type { CommandResult } from '../../domain/outcome/commands.ts';
import { withEgress } from '../../infra/proxy/egress.ts';
import type { NetworkAccess } from '../../infra/proxy/network-access.ts';
import type { Box, Sandbox } from '../../infra/sandbox/sandbox.ts';
import type { Turns } from '../../util/keyed-mutex.ts';
import type { Settings } from '../../util/settings/settings.ts';
import { fillBox } from '../workspace/fill-box.ts';
import { ArchiveFailure, pack, type Seed, unpackSeeds } from './archives.ts';
import type { Cache, Loan } from './cache.ts';
import type { Project } from './dependency-manager.ts';
import type { Recipe, Surroundings } from './install-plan.ts';
import { needsWrapper, throughShell } from './npm-names.ts';
import type { Benches } from './scratch-sandboxes.ts';
import { runLines, type Shell } from './shell.ts';
import type { Survey } from './survey.ts';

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
  credentials: 'none' | 'given' | 'withheld';
  /** Where they are withheld: the result of a setup that was given them, and its parts to start from. */
  donor?: { loan: Loan; seeds: Seed[] };
}

/** So that a package that needs a credential is not asked for again. */
const PREFER_OFFLINE = { npm_config_prefer_offline: 'true' };

const WITHHELD =
  'Lathe: this setup ran without the credentials in LATHE_SETUP_ENV. They are given only to an approved commit ' +
  "of this repository, and not to a fork or an agent's work. For a new private package, push the change to the " +
  'branch and ask again. A command that fetches with a credential should keep the result in ~/.cache, and skip ' +
  'the fetch when it is there.';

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
  { key, survey, allow, box, credentials, donor }: Order,
): Promise<Installation> {
  const { recipe, commit } = survey;
  const reached = new Set<string>();
  await checkOut(shop, project, box, commit);
  const onReached = (host: string): void => void reached.add(host);
  const { setup } = shop.settings;
  const isGiven = credentials === 'given';
  const dock = { sandbox: shop.sandbox, box, signal: project.signal };
  const hosts = (): string[] => [...reached].sort();
  try {
    if (donor) await unpackSeeds(dock, donor.loan.folder, donor.seeds);
    const extra = { ...setup.env, ...(isGiven ? setup.credentials : donor && PREFER_OFFLINE) };
    const results = await withShell(shop, project, { box, recipe, extra, allow, onReached }, (shell) =>
      runLines(shop.sandbox, shell, recipe.commands),
    );
    const failed = results.find(({ failure }) => failure);
    if (failed) {
      const output = credentials === 'withheld' ? `${failed.output}\n${WITHHELD}\n` : failed.output;
      return { status: 'failed', hosts: hosts(), failed: { ...failed, output } };
    }
    const loan = await shop.cache.add(key, async (folder) => ({
      ...(await pack(dock, survey, folder, { secrets: setup.secrets, withSeeds: isGiven })),
      hosts: hosts(),
    }));
    return { status: 'installed', hosts: hosts(), loan };
  } catch (error) {
    if (error instanceof ArchiveFailure) return { status: 'failed', hosts: hosts(), failed: error.result };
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

/** Holds no credential. */
export function surroundingsOf({ sandbox, settings, benches }: Shop, recipe: Recipe, box: Box): Surroundings {
  const { setup } = settings;
  const { env, pathFirst } = recipe.surroundings(sandbox.locate(box));
  // Yarn does not start if its settings name a variable that is not set.
  const blanks = recipe.variables.filter((name) => name in setup.credentials).map((name) => [name, '']);
  const tools = needsWrapper({ ...setup.env, ...setup.credentials }) ? [benches.tools] : [];
  return {
    env: { ...env, ...Object.fromEntries(blanks), ...throughShell(setup.env) },
    pathFirst: [...tools.map((folder) => sandbox.locateTool(folder)), ...pathFirst],
    tools,
  };
}

interface Site extends Omit<NetworkAccess, 'onBlocked'> {
  box: Box;
  recipe: Recipe;
  /** The variables that only these commands get. */
  extra?: Record<string, string>;
}

export function withShell<T>(
  shop: Shop,
  { timeoutMs, signal, onBlocked }: Project,
  { box, recipe, extra = {}, ...access }: Site,
  work: (shell: Shell) => Promise<T>,
): Promise<T> {
  const shell = {
    ...surroundingsOf(shop, recipe, box),
    credentials: throughShell(extra),
    box,
    timeoutMs,
    signal,
  };
  return withEgress(shop.settings.network, { ...access, onBlocked }, (relay) => work({ ...shell, relay }));
}
