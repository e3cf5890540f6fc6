import type { CondaSource, NpmSource, Program } from './program.ts';

const conda = (name: string, more: Partial<CondaSource> = {}): CondaSource => ({
  from: 'conda-forge',
  package: name,
  ...more,
});
const npm = (name: string, more: Partial<NpmSource> = {}): NpmSource => ({
  from: 'npm',
  package: name,
  ...more,
});

/** Each is two major versions after the one before it. */
const NODE_LTS = 'argon boron carbon dubnium erbium fermium gallium hydrogen iron jod krypton lithium'.split(
  ' ',
);

const node: Program = {
  names: ['node', 'nodejs'],
  probe: 'node --version',
  sources: [conda('nodejs')],
  lineDigits: 1,
  usual: ['24', '22', '26', '20', '18'],
  words: {
    ...Object.fromEntries(NODE_LTS.map((name, index) => [`lts/${name}`, String(4 + 2 * index)])),
    ...{ lts: '24 || 26', 'lts/*': '24 || 26', 'lts/-1': '22 || 24' },
    ...{ node: '>=24', latest: '>=24', current: '>=24', stable: '>=24' },
  },
  // These warn of the sandbox's proxy at every start, and a test may expect an empty stderr.
  env: ({ version, given }): Record<string, string> =>
    /^2[23]\./.test(version)
      ? { NODE_OPTIONS: `${given.NODE_OPTIONS ?? ''} --disable-warning=UNDICI-EHPA`.trim() }
      : {},
};

const python: Program = {
  names: ['python', 'python3'],
  probe: 'python3 --version',
  sources: [conda('python', { with: ['pip'] })],
  lineDigits: 2,
  usual: ['3.12', '3.13', '3.11', '3.10'],
};

/** Debian packages venv apart from Python. */
const pythonWithVenv: Program = {
  ...python,
  probe: "python3 -c 'import venv, ensurepip' && python3 --version",
};

/** The package `bun` only picks one of these, with an install script. */
const BUN_BUILD = `@oven/bun-${process.platform}-${process.arch === 'arm64' ? 'aarch64' : 'x64-baseline'}`;

/** Debian keeps the server's programs off PATH. */
export const FIND_POSTGRES =
  "command -v postgres >/dev/null || PATH=$(ls -d /usr/lib/postgresql/*/bin/postgres | sort -V | sed -n '$s|/postgres$|:|p')$PATH";

const POSTGRES_COMMANDS = [
  'postgres',
  'initdb',
  'psql',
  'createdb',
  'dropdb',
  'createuser',
  'dropuser',
  'pg_ctl',
  'pg_config',
  'pg_isready',
  'pg_dump',
  'pg_dumpall',
  'pg_restore',
];

const postgres: Program = {
  names: ['postgres', 'postgresql'],
  probe: `${FIND_POSTGRES}; postgres --version`,
  sources: [conda('postgresql', { commands: POSTGRES_COMMANDS })],
  lineDigits: 1,
};

const withExtension = (extension: string, name: string): Program => ({
  ...postgres,
  probe: `${postgres.probe} && test -e "$(pg_config --sharedir)/extension/${extension}.control"`,
  sources: [conda('postgresql', { with: [name], commands: POSTGRES_COMMANDS })],
});

const MYSQL_COMMANDS = ['mysqld', 'mysql', 'mysqladmin', 'mysqldump', 'mysqlimport', 'mysql_tzinfo_to_sql'];

/** By the name that a project's `tools` has, which is the command's. */
const PROGRAMS: Record<string, Program> = {
  node,
  // What node-gyp calls. Most addons come built, so a project runs without these too.
  'node-addons': { ...node, calls: ['cc', 'make', 'python3'] },
  npm: {
    names: ['npm'],
    probe: 'npm --version',
    sources: [npm('npm')],
    lineDigits: 1,
    runsOn: 'node',
    needs: [
      [12, '>=22.22'],
      [11, '>=20.17'],
      [10, '>=18.17'],
      [9, '>=14.17'],
    ],
    isBundled: true,
  },
  pnpm: {
    names: ['pnpm'],
    probe: 'pnpm --version',
    sources: [npm('pnpm')],
    lineDigits: 1,
    usual: ['10', '9'],
    runsOn: 'node',
    needs: [
      [11, '>=22.13'],
      [9, '>=18.12'],
      [8, '>=16.14'],
      [7, '>=14.6'],
    ],
    // Or it would hand over to the version in `packageManager`, whatever `tools` says.
    env: () => ({ npm_config_manage_package_manager_versions: 'false' }),
  },
  yarn: {
    names: ['yarn'],
    probe: 'yarn --version',
    sources: [npm('yarn', { within: '1' }), npm('@yarnpkg/cli-dist', { within: '>=2' })],
    lineDigits: 1,
    runsOn: 'node',
    needs: [[4, '>=18.12']],
  },
  bun: {
    names: ['bun'],
    probe: 'bun --version',
    sources: [npm(BUN_BUILD, { links: { bun: 'bin/bun', bunx: 'bin/bun' } }), conda('bun')],
    lineDigits: 1,
  },

  python3: python,
  'python3-venv': pythonWithVenv,
  // With its headers and a compiler. Many extensions are optional, so a project runs without these too.
  'python3-dev': {
    ...python,
    probe: `python3 -c 'import venv, ensurepip, sysconfig; open(sysconfig.get_config_h_filename())' && python3 --version`,
    calls: ['cc'],
    orElse: pythonWithVenv,
  },
  uv: { names: ['uv'], probe: 'uv --version', sources: [conda('uv')], lineDigits: 2 },
  poetry: {
    names: ['poetry'],
    probe: 'poetry --version',
    sources: [conda('poetry', { commands: ['poetry'] })],
    lineDigits: 1,
  },
  pdm: {
    names: ['pdm'],
    probe: 'pdm --version',
    sources: [conda('pdm', { commands: ['pdm'] })],
    lineDigits: 1,
  },

  go: {
    names: ['go', 'golang'],
    probe: 'go version',
    sources: [conda('go')],
    lineDigits: 2,
    calls: ['cc'],
    // It was built to call conda's compiler by a name that no other has.
    env: ({ prefix }) => ({ GOROOT: `${prefix}/go`, CC: 'cc', CXX: 'c++' }),
  },
  'golangci-lint': {
    names: ['golangci-lint'],
    probe: 'golangci-lint --version',
    sources: [conda('golangci-lint', { commands: ['golangci-lint'] })],
    lineDigits: 1,
  },
  cargo: {
    names: ['rust', 'cargo'],
    probe: 'rustc --version && cargo --version',
    sources: [conda('rust')],
    lineDigits: 2,
    calls: ['cc'],
  },
  cc: {
    names: ['cc', 'gcc'],
    probe: 'cc -dumpfullversion -dumpversion',
    sources: [conda('gcc', { with: ['gxx', 'binutils'] })],
    lineDigits: 1,
    // From 15 on, C means C23, which much older code is not.
    usual: ['14', '13'],
    // The worker's Node or Python loads the worker's libstdc++, which is too old for an addon that this compiles.
    env: ({ given }) => ({
      LDFLAGS: `-static-libstdc++ -Wl,--exclude-libs,libstdc++.a ${given.LDFLAGS ?? ''}`.trim(),
    }),
  },
  make: { names: ['make'], probe: 'make --version', sources: [conda('make')], lineDigits: 1 },
  just: { names: ['just'], probe: 'just --version', sources: [conda('just')], lineDigits: 1 },

  java: {
    names: ['java', 'openjdk', 'jdk'],
    // Debian's has its settings in /etc, which the sandbox does not show. Java 8 calls itself 1.8.
    probe: String.raw`home=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java\.home = //p') &&
      { test -r "$home/conf/security/java.security" || test -r "$home/lib/security/java.security"; } &&
      command -v javac >/dev/null && java -version 2>&1 | sed -n '/ version "/{s/"1\./"/;s/_/./;p;}'`,
    sources: [conda('openjdk')],
    lineDigits: 1,
    usual: ['21', '17', '25', '11', '8'],
    env: ({ prefix }) => ({ JAVA_HOME: `${prefix}/lib/jvm` }),
  },
  mvn: {
    names: ['maven', 'mvn'],
    probe: 'mvn --batch-mode --version',
    sources: [conda('maven', { isAlone: true })],
    lineDigits: 1,
    usual: ['3'],
    runsOn: 'java',
  },
  gradle: {
    names: ['gradle'],
    probe: 'gradle --version',
    sources: [conda('gradle', { isAlone: true })],
    lineDigits: 1,
    runsOn: 'java',
  },
  ruby: {
    names: ['ruby'],
    probe: 'ruby --version',
    sources: [conda('ruby')],
    lineDigits: 2,
    usual: ['3.4', '3.3', '3.2'],
    calls: ['cc', 'make'],
  },
  bundle: {
    names: ['bundler', 'bundle'],
    probe: 'bundle --version',
    sources: [],
    lineDigits: 1,
    runsOn: 'ruby',
    isBundled: true,
  },

  postgres,
  'postgres-vector': withExtension('vector', 'pgvector'),
  'postgres-postgis': withExtension('postgis', 'postgis'),
  mysqld: {
    names: ['mysql', 'mysqld'],
    probe: 'command -v mysql >/dev/null && said=$(mysqld --version) && echo "$said" | sed "s/.* Ver //"',
    sources: [conda('mysql-server', { with: ['mysql-client'], commands: MYSQL_COMMANDS })],
    lineDigits: 1,
    usual: ['8'],
  },
  'redis-server': {
    names: ['redis', 'redis-server'],
    probe: 'command -v redis-cli >/dev/null && redis-server --version',
    sources: [conda('redis-server', { commands: ['redis-server', 'redis-cli'] })],
    lineDigits: 1,
  },
};

/** The row that has this key or name. */
export function programNamed(name: string): Program | undefined {
  if (Object.hasOwn(PROGRAMS, name)) return PROGRAMS[name];
  return Object.values(PROGRAMS).find(({ names }) => names.includes(name));
}

/** For a name in the policy's `tools` that has no row: the package of that name. */
export function anyPackage(name: string): Program {
  return { names: [name], probe: `${name} --version`, sources: [conda(name)], lineDigits: 1 };
}
