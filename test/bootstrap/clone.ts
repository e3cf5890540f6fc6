import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readFile, realpath, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { findProgram } from '../../lib/util/find-program.ts';
import { packagePath } from '../../lib/util/package.ts';

const LOCKED = {
  'node_modules/tool': { version: '1.0.0', integrity: 'sha512-one', dev: true },
  'node_modules/tool-for-another-platform': { version: '1.0.0', optional: true },
};

/** Shell bodies for the programs that would reach a registry. They run in the folder that the real one would. */
export const STAND_INS = {
  npm: 'mkdir -p node_modules && cp package-lock.json node_modules/.package-lock.json',
  'apt-get': `
    case " $* " in
      *" --simulate "*redis*) echo 'Inst libneeded1 (1.0 Debian)'; echo 'Inst init-helpers (1.0 Debian)' ;;
      *status=/dev/null*) echo 'Inst python3-minimal (1.0 Debian)'; echo 'Inst libc6 (1.0 Debian)' ;;
      *" download "*) for word; do [ -n "$seen" ] && touch "$word.deb"; [ "$word" = download ] && seen=1; done ;;
    esac; true`,
  'dpkg-deb': `
    mkdir -p "$3/usr/bin" "$3/usr/lib/arch"
    program() { printf '#!/bin/sh\\n%s\\n' "$2" > "$1"; chmod +x "$1"; }
    case "$2" in
      */redis-server.deb) program "$3/usr/bin/redis-server" '[ -f "$LD_LIBRARY_PATH/libneeded.so.1" ] && echo "debian $1"' ;;
      */bubblewrap.deb) program "$3/usr/bin/bwrap" 'echo "debian $1"' ;;
      */python3-minimal.deb) program "$3/usr/bin/python3" 'echo "debian $1"' ;;
      */python3-venv.deb) echo "'/usr/share/python-wheels/'" > "$3/usr/lib/_sysconfigdata_arch.py" ;;
      */chromium-headless-shell.deb) mkdir "$3/usr/lib/chromium"
        program "$3/usr/lib/chromium/chromium-headless-shell" '[ -f "$FONTCONFIG_FILE" ] && echo "debian $1"' ;;
      */libneeded1.deb) touch "$3/usr/lib/arch/libneeded.so.1" ;;
    esac`,
  conda: `
    while [ "$1" != --prefix ]; do shift; done
    mkdir -p "$2/bin"
    for name in redis-server bwrap; do
      printf '#!/bin/sh\\necho "conda $1"\\n' > "$2/bin/$name"; chmod +x "$2/bin/$name"
    done`,
};

/** Writes a page, and says that it has bundled one of the server's files. */
const VITE = `const fs = require('node:fs');
fs.mkdirSync('dist/dashboard', { recursive: true });
fs.writeFileSync('dist/dashboard/index.html', process.env.NODE_ENV);
fs.writeFileSync('dist/dashboard/.bundled.json', '["../schema.ts"]');`;

/**
 * A tiny project with Lathe's real set-up scripts and compiler, in an awkward folder.
 * Its PATH holds Node, a shell, git, npm, Chromium, curl and the given stand-ins, and nothing else.
 */
export async function makeClone(programs: Record<string, string> = {}) {
  const base = await realpath(await mkdtemp(join(tmpdir(), 'lathe-set-up-')));
  onTestFinished(() => rm(base, { recursive: true, force: true }));
  const root = join(base, "it's a $clone");
  const [bin, log] = [join(base, 'bin'), join(base, 'calls')];
  const path = (...segments) => join(root, ...segments);

  async function write(file, content) {
    await mkdir(dirname(path(file)), { recursive: true });
    await writeFile(path(file), typeof content === 'string' ? content : JSON.stringify(content));
  }

  async function putOnPath(name, body) {
    const script = `#!/bin/sh\nPATH=/usr/bin:/bin\necho "${name} $*" >> '${log}'\n${body}\n`;
    await writeFile(join(bin, name), script, { mode: 0o755 });
  }

  const { scripts } = JSON.parse(await readFile(packagePath('package.json'), 'utf8'));
  await write('package.json', { type: 'module', scripts });
  await write('package-lock.json', { packages: { '': {}, ...LOCKED } });
  await write('tsconfig.json', {
    compilerOptions: {
      lib: ['es5'],
      module: 'nodenext',
      incremental: true,
      tsBuildInfoFile: 'dist/.tsbuildinfo',
      rootDir: '.',
      outDir: 'dist',
    },
    include: ['app'],
    exclude: ['app/dashboard'],
  });
  await write('app/cli/main.ts', 'console.log(JSON.stringify(process.argv.slice(2)));');
  await cp(packagePath('scripts'), path('scripts'), { recursive: true });
  await mkdir(path('node_modules'));
  await symlink(packagePath('node_modules/typescript'), path('node_modules/typescript'));
  await write('node_modules/vite/bin/vite.js', VITE);
  await mkdir(bin);
  await symlink(process.execPath, join(bin, 'node'));
  await symlink('/bin/sh', join(bin, 'sh'));
  // No Python on this PATH is the system's, so one has been provided already.
  await mkdir(path('.tools/bin'), { recursive: true });
  await writeFile(path('.tools/bin/python3'), '#!/bin/sh\n', { mode: 0o755 });
  const all = { git: 'echo git version 2.39.5', npm: STAND_INS.npm, chromium: '', curl: '', ...programs };
  for (const [name, body] of Object.entries(all)) await putOnPath(name, body);

  const realNpm = String(await findProgram('npm', process.env.PATH ?? ''));
  const options = (env) => ({
    cwd: root,
    env: { PATH: bin, HOME: base, npm_config_update_notifier: 'false', ...env },
    extendEnv: false,
    reject: false,
  });
  return {
    path,
    write,
    putOnPath,
    takeOffPath: (name) => rm(join(bin, name)),
    has: (file) => existsSync(path(file)),
    setUp: (purpose, env = {}) => execa(process.execPath, ['scripts/set-up.mjs', purpose], options(env)),
    npmRun: (...args) => execa(realNpm, ['run', '--silent', ...args], options({})),
    launch: async (name) =>
      (await execa(path('.tools/bin', name), ['a b'], { extendEnv: false, env: {} })).stdout,
    async callsTo(name) {
      const calls = existsSync(log) ? (await readFile(log, 'utf8')).split('\n') : [];
      return calls.filter((call) => call.startsWith(`${name} `));
    },
  };
}

/** Makes a Node process believe something else about itself. */
export function pretending(statement) {
  return { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(statement)}` };
}

export const onPlatform = (name) =>
  pretending(`Object.defineProperty(process, 'platform', { value: '${name}' })`);
