import { delimiter } from 'node:path';
import { z } from 'zod';
import { shellWord } from '../../domain/messages/text/format.ts';
import type { Files, Sandbox } from '../../infra/sandbox/sandbox.ts';
import { findProgram } from '../../util/find-program.ts';
import { packagePath } from '../../util/package.ts';
import type { Settings } from '../../util/settings/settings.ts';
import type { CondaSource, NpmSource, Source } from './program.ts';

export type InstallerSettings = Pick<Settings, 'setup' | 'network' | 'toolchains' | 'searchPath'>;

/** How an existing installer is called for one package. Its scripts run in the HOME of an empty sandbox. */
export interface Installer {
  /** Programs of the host that the scripts need. */
  tools: string[];
  /** For `list` and `download`. They may hold a credential of the operator's. */
  variables: Record<string, string>;
  files: Files;
  /** Prints JSON, which `versions` reads. */
  list: string;
  versions: z.ZodType<string[]>;
  download(version: string): string;
  /** Runs with no network. It leaves the folder `PREFIX`, with its commands in `COMMANDS`, for use at the path `inside`. */
  finish(version: string, inside: string): string;
}

export const PREFIX = 'prefix';
export const COMMANDS = 'commands';

export const NO_MICROMAMBA =
  "micromamba, which installs toolchains, is not on Lathe's PATH. It is one file: " +
  'https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html';

/** A program cannot be had. The message is one or more lines. */
export class Unavailable extends Error {
  override name = 'Unavailable';
}

/** The launcher that `npm run` puts in .tools/bin would not start in a sandbox. */
export function findMicromamba(searchPath: string): Promise<string | undefined> {
  return findProgram('micromamba', packagePath('.tools', 'micromamba', 'bin') + delimiter + searchPath);
}

export async function installerOf(
  source: Source,
  settings: InstallerSettings,
  sandbox: Sandbox,
): Promise<Installer> {
  if (source.from === 'npm') return npm(source, settings);
  const { channel } = settings.toolchains;
  if (!channel)
    throw new Unavailable('LATHE_CONDA_CHANNEL is none, so nothing is installed from conda-forge.');
  const program = await findMicromamba(settings.searchPath);
  if (!program) throw new Unavailable(NO_MICROMAMBA);
  return { ...micromamba(source, sandbox.toolPath(program), channel), tools: [program] };
}

const MAMBA_SETTINGS = [
  'MAMBA_ROOT_PREFIX="$HOME/mamba"',
  // The step without a network needs the channel's whole index in the cache.
  'MAMBA_USE_SHARDED_REPODATA=false',
  // Its own parser takes minutes for an index of that size, and libsolv's takes seconds.
  'MAMBA_MAMBA_REPODATA_PARSING=false',
];
/** With `--json`, errors are a part of the JSON. */
const COMPLAINTS = String.raw`printf '%b\n' "$(sed -n '/Retrying/d; s/^ *"message": "\(.*\)",$/\1/p' found)" >&2`;
const CondaSearch = z.object({ result: z.object({ pkgs: z.array(z.object({ version: z.string() })) }) });

/** Anyone can have a package on conda-forge, so its scripts run only once the mirror's credential is gone. */
function micromamba(source: CondaSource, program: string, channel: string): Omit<Installer, 'tools'> {
  const call = `${MAMBA_SETTINGS.join(' ')} ${shellWord(program)}`;
  const create = (version: string): string => {
    const specs = [`${source.package}==${version}`, ...(source.with ?? [])].map(shellWord).join(' ');
    return `${call} create --no-rc --yes --prefix "$HOME/${PREFIX}" ${source.isAlone ? '--no-deps ' : ''}${specs}`;
  };
  return {
    variables: { CONDA_CHANNELS: channel },
    files: {},
    list: `${call} search --no-rc --json ${shellWord(source.package)} >found || { ${COMPLAINTS}; exit 1; }; cat found`,
    versions: CondaSearch.transform(({ result }) => result.pkgs.map(({ version }) => version)),
    download: (version) => `${create(version)} --download-only`,
    finish: (version, inside) =>
      [
        `rm -rf ${PREFIX}`,
        `export CONDA_CHANNELS=${shellWord(withoutLogin(channel))}`,
        `${create(version)} --offline --relocate-prefix ${shellWord(inside)}`,
        `cd ${PREFIX}`,
        // It has the mirror's address.
        'rm -rf conda-meta',
        source.commands ? `mkdir ${COMMANDS}` : `ln -s bin ${COMMANDS}`,
        ...(source.commands ?? []).map((name) => `ln -s ../bin/${name} ${COMMANDS}/`),
      ].join('\n'),
  };
}

/** conda takes a user and a password, or a token as `/t/<token>`. */
function withoutLogin(channel: string): string {
  return channel.replace(/(?<=:\/\/)[^/]*@/, '').replace(/(?<=:\/\/[^/]*)\/t\/[^/]+/, '');
}

function npm(source: NpmSource, { setup }: InstallerSettings): Installer {
  const own = Object.entries({ ...setup.env, ...setup.credentials }).filter(([name]) =>
    /^npm_config_/i.test(name),
  );
  // A shell drops a name such as `npm_config_//host/:_authToken`.
  const isPlain = ([name]: [string, string]): boolean => /^\w+$/.test(name);
  const lines = own
    .filter((pair) => !isPlain(pair))
    .map((pair) => pair.join('=').slice('npm_config_'.length));
  return {
    tools: [],
    variables: Object.fromEntries(own.filter(isPlain)),
    files: {
      '.npmrc': ['audit=false', 'fund=false', 'update-notifier=false', ...lines, ''].join('\n'),
      // From version 12, pnpm's own script puts its program in place.
      [`${PREFIX}/package.json`]: JSON.stringify({ allowScripts: { [source.package]: true } }),
    },
    list: `npm view ${source.package} versions --json`,
    versions: z.union([z.array(z.string()), z.string().transform((only) => [only])]),
    download: (version) =>
      `npm install --no-save --no-package-lock --prefix ${PREFIX} ${source.package}@${version}`,
    finish: () =>
      [
        `cd ${PREFIX}`,
        // It has the mirror's address.
        'rm -f node_modules/.package-lock.json',
        `mkdir -p node_modules/.bin && ln -s node_modules/.bin ${COMMANDS}`,
        ...Object.entries(source.links ?? {}).map(
          ([name, file]) => `ln -sf ../${source.package}/${file} node_modules/.bin/${name}`,
        ),
      ].join('\n'),
  };
}
