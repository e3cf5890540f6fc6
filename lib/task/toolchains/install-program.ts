import semver from 'semver';
import { egressVariables, withEgress } from '../../infra/proxy/egress.ts';
import type { Sandbox, SandboxCommand } from '../../infra/sandbox/sandbox.ts';
import { sha256 } from '../../util/digest.ts';
import { destinationOf, entryOf, parseHostRule } from '../../util/hosts.ts';
import type { NetworkSettings } from '../../util/settings/settings.ts';
import type { ScratchSandboxes } from '../dependencies/scratch-sandboxes.ts';
import { failureOf } from '../dependencies/shell.ts';
import { parsed } from '../projects/manifests.ts';
import { complaintIn } from './complaint.ts';
import { type Installer, type InstallerSettings, installerOf, PREFIX, Unavailable } from './installers.ts';
import type { Source } from './program.ts';
import { ANY, bestOf, fits, linesOf, NONE, nearestOf } from './ranges.ts';
import type { Installed, ToolchainStore } from './store.ts';
import type { Want } from './wants.ts';

/** Part of every key. It changes when what an entry holds does. */
const FORMAT = 1;
/** So that `22` comes to mean a later release, and a stand-in gives way to the real one. */
const CHOICE_LASTS_MS = 30 * 24 * 3600_000;
const DEADLINE_MS = 20 * 60_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
/** The variables come on stdin: every user of the host can read a command line. */
const PREAMBLE = 'while IFS= read -r pair; do export "$pair"; done\ncd "$HOME"';

/** What all toolchains on one worker share. */
export interface ToolchainContext {
  settings: InstallerSettings;
  scratch: ScratchSandboxes;
  store: ToolchainStore;
  /** The versions of the programs that came with installed ones. */
  bundled: Map<string, string>;
}

/** From the store if it can. Throws `Unavailable`. */
export async function installProgram(
  context: ToolchainContext,
  want: Want,
  signal: AbortSignal,
): Promise<Installed> {
  const { program, range, isStrict } = want;
  if (range === NONE)
    throw new Unavailable('That names no numbered release, and Lathe installs no other kind.');
  const request = digestOf(context, [program.sources, program.usual, range, isStrict]);
  const known = await context.store.find(request, signal);
  if (known && Date.now() - known.chosenAt < CHOICE_LASTS_MS) return known;

  const reasons: string[] = [];
  try {
    for (const source of program.sources) {
      if (!semver.intersects(range, source.within ?? ANY)) continue;
      // A new one each time: one package's install script must not be able to touch another's files.
      const outcome = await context.scratch
        .use((sandbox) => installFrom(source, { ...context, sandbox, signal }, want, request))
        .catch(keepUnavailable);
      if (outcome instanceof Unavailable) reasons.push(outcome.message);
      else return await replacing(known, outcome);
    }
  } catch (error) {
    await known?.release();
    throw error;
  }
  if (known) return known;
  throw new Unavailable(reasons.join('\n') || `Lathe cannot install ${want.name} in that version.`);
}

export function keepUnavailable(error: unknown): Unavailable {
  if (error instanceof Unavailable) return error;
  throw error;
}

async function replacing(older: Installed | undefined, newer: Installed): Promise<Installed> {
  await older?.release();
  return newer;
}

type Session = ToolchainContext & { sandbox: Sandbox; signal: AbortSignal };

/** The sandbox has nothing of the repository's, and the version is one that the source listed. */
async function installFrom(
  source: Source,
  session: Session,
  want: Want,
  request: string,
): Promise<Installed> {
  const { sandbox, settings, store, signal } = session;
  const { program, range, isStrict } = want;
  const installer = await installerOf(source, settings, sandbox);
  await sandbox.create();
  await sandbox.writeFiles('home', installer.files);

  const listing = await runOnline(session, installer, installer.list, `Asking ${source.from} for it`);
  const listed = installer.versions.safeParse(parsed(JSON.parse, listing)).data ?? [];
  const offered = listed.filter((version) => fits(version, source.within ?? ANY));
  const version =
    bestOf(offered, range, program) ?? (isStrict ? undefined : nearestOf(offered, range, program));
  if (!version) {
    const lines = linesOf(offered, program).slice(-8).join(', ');
    throw new Unavailable(
      lines
        ? `No release on ${source.from} fits. Its newest lines are ${lines}.`
        : `There is no package ${source.package} on ${source.from}.`,
    );
  }

  const key = `${want.name}-${version}-${digestOf(session, [source, version])}`;
  return store.add({ key, version, request }, signal, async (prefix) => {
    const what = `Installing ${version} from ${source.from}`;
    await runOnline(session, installer, installer.download(version), what);
    await runScript(session, installer.finish(version, sandbox.toolPath(prefix)), what, {
      tools: installer.tools,
    });
    if (!(await sandbox.takeTool(PREFIX, prefix))) throw new Unavailable(`${what} left no folder.`);
  });
}

function runOnline(
  session: Session,
  { tools, variables }: Installer,
  script: string,
  what: string,
): Promise<string> {
  const stdin = Object.entries(variables)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');
  // Nothing listens in this sandbox, so `localhost` can only mean the worker.
  const env = (url: string): Record<string, string> => ({
    ...egressVariables(url),
    NO_PROXY: '',
    no_proxy: '',
  });
  return withEgress(networkOf(session.settings), { allow: 'public', onBlocked: () => {} }, ({ socketPath }) =>
    runScript(session, script, what, { tools, stdin, relay: { socketPath, env } }),
  );
}

async function runScript(
  { sandbox, settings, signal }: Session,
  script: string,
  what: string,
  more: Pick<SandboxCommand, 'tools' | 'stdin' | 'relay'>,
): Promise<string> {
  const { ending, stdout, stderr } = await sandbox.run({
    ...more,
    argv: ['/bin/sh', '-ec', `${PREAMBLE}\n${script}`],
    env: settings.setup.env,
    signal,
    timeoutMs: DEADLINE_MS,
    maxOutputBytes: MAX_OUTPUT_BYTES,
  });
  signal.throwIfAborted();
  const failure = failureOf(ending);
  if (failure)
    throw new Unavailable(
      [`${what} ${failure}:`, ...complaintIn(stderr.trim() || stdout.toString())].join('\n  '),
    );
  return stdout.toString();
}

/** The operator named the mirror, so an installer may reach it even at a private address. */
function networkOf({ network, toolchains: { channel = '' } }: InstallerSettings): NetworkSettings {
  const mirror = URL.canParse(channel) && destinationOf(new URL(channel));
  const rule = mirror && parseHostRule(entryOf(mirror));
  return rule ? { ...network, privateHosts: [...network.privateHosts, rule] } : network;
}

/** An installed program knows its own path, which depends on the store's and on the kind of sandbox. */
function digestOf({ settings, scratch }: ToolchainContext, facts: unknown[]): string {
  const place = [settings.toolchains.folder, scratch.kind, process.platform, process.arch];
  return sha256(JSON.stringify([FORMAT, place, facts])).slice(0, 16);
}
