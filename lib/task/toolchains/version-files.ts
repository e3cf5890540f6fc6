import { parse as parseToml } from 'smol-toml';
import type { Wish } from '../projects/ecosystem.ts';
import { parsed } from '../projects/manifests.ts';

type Entry = [program: string, version: unknown];

/** A file in which a project can say which versions it wants. */
interface VersionFile {
  /** From the folder that it speaks for. */
  path: string;
  read(text: string): Entry[];
  /** It says what the code can run on, and not what its authors use. */
  isLimit?: boolean;
  /** It lists what to install, so a program that it names is wanted even if no project needs it. */
  isList?: boolean;
}

const MAX_ENTRIES = 100;
const MISE = ['mise.toml', '.mise.toml', 'mise/config.toml', '.mise/config.toml', '.config/mise.toml'];

/** Within a folder, the first wins. */
const VERSION_FILES: VersionFile[] = [
  alone('.nvmrc', 'node'),
  alone('.node-version', 'node'),
  alone('.bun-version', 'bun'),
  alone('.python-version', 'python'),
  alone('.go-version', 'go'),
  alone('.ruby-version', 'ruby'),
  alone('.java-version', 'java'),
  // Where both exist, rustup takes the older form.
  { path: 'rust-toolchain', read: (text) => [['rust', rustChannel(text) ?? linesOf(text)[0]]] },
  { path: 'rust-toolchain.toml', read: (text) => [['rust', rustChannel(text)]] },
  { path: '.sdkmanrc', read: (text) => pairsOf(text, '=') },
  ...MISE.map((path) => ({ path, read: miseTools, isList: true })),
  { path: '.tool-versions', read: (text) => pairsOf(text, /\s+/), isList: true },
  { path: 'package.json', read: (text) => entriesOf(at(json(text), 'volta')) },
  { path: 'package.json', read: devEngines, isLimit: true },
  { path: 'package.json', read: (text) => entriesOf(at(json(text), 'engines')), isLimit: true },
  { path: 'pyproject.toml', read: pythonLimits, isLimit: true },
  {
    path: 'setup.cfg',
    read: (text) => [['python', /^python_requires *=(.*)/m.exec(text)?.[1]]],
    isLimit: true,
  },
  {
    path: 'setup.py',
    read: (text) => [['python', /\bpython_requires *= *["']([^"'\n]*)/.exec(text)?.[1]]],
    isLimit: true,
  },
  { path: 'go.work', read: goMinimums, isLimit: true },
  { path: 'go.mod', read: goMinimums, isLimit: true },
  { path: 'Cargo.toml', read: rustMinimum, isLimit: true },
];

export function isVersionFile(path: string): boolean {
  return VERSION_FILES.some((file) => path === file.path || path.endsWith(`/${file.path}`));
}

/** What the files of just this folder say. Each `file` is from the repository's root. */
export function wishesIn(folder: string, texts: Map<string, string>): (Wish & { isListed?: boolean })[] {
  return VERSION_FILES.flatMap(({ path, read, isLimit, isList }) => {
    const file = folder ? `${folder}/${path}` : path;
    const text = texts.get(file);
    return (text ? read(text) : [])
      .slice(0, MAX_ENTRIES)
      .flatMap(([program, version]) =>
        typeof version === 'string' && version.trim()
          ? { program: program.toLowerCase(), version: version.trim(), file, isLimit, isListed: isList }
          : [],
      );
  });
}

/** A file that holds one program's version. Of several, the first is the one that is used. */
function alone(path: string, program: string): VersionFile {
  return { path, read: (text) => [[program, linesOf(text)[0]?.replace(/(?<=\d) +\d.*/, '')]] };
}

function linesOf(text: string): string[] {
  return text.split(/[\r\n]/).flatMap((line) => line.split('#', 1)[0]?.trim() || []);
}

function pairsOf(text: string, separator: string | RegExp): Entry[] {
  return linesOf(text).map((line) => {
    const [name = '', version] = line.split(separator);
    return [name.trim(), version];
  });
}

function rustChannel(text: string): unknown {
  return at(toml(text), 'toolchain', 'channel');
}

/** A tool's name may start with its backend, and its value may be a list or a table. */
function miseTools(text: string): Entry[] {
  return entriesOf(at(toml(text), 'tools')).map(([name, value]) => {
    const [first] = [value].flat();
    return [name.replace(/^(core|npm|pipx):|^aqua:.*\//, ''), at(first, 'version') ?? first];
  });
}

function devEngines(text: string): Entry[] {
  const all = ['runtime', 'packageManager'].flatMap((kind) => at(json(text), 'devEngines', kind));
  return all.map((engine) => [String(at(engine, 'name')), at(engine, 'version')]);
}

function pythonLimits(text: string): Entry[] {
  const pyproject = toml(text);
  return [
    ['python', at(pyproject, 'project', 'requires-python')],
    ['python', at(pyproject, 'tool', 'poetry', 'dependencies', 'python')],
    ['uv', at(pyproject, 'tool', 'uv', 'required-version')],
    ['poetry', at(pyproject, 'tool', 'poetry', 'requires-poetry')],
  ];
}

/** Go takes both lines as minimums, and would fetch a newer release by itself. */
function goMinimums(text: string): Entry[] {
  return [/^[ \t]*toolchain[ \t]+go(\d[\d.]*)/m, /^[ \t]*go[ \t]+(\d[\d.]*)/m].map((line) => [
    'go',
    line.exec(text)?.[1]?.replace(/^/, '>='),
  ]);
}

function rustMinimum(text: string): Entry[] {
  const manifest = toml(text);
  return [at(manifest, 'package', 'rust-version'), at(manifest, 'workspace', 'package', 'rust-version')].map(
    (version) => ['rust', typeof version === 'string' && `>=${version}`],
  );
}

const json = (text: string): unknown => parsed(JSON.parse, text);
const toml = (text: string): unknown => parsed(parseToml, text);

function entriesOf(table: unknown): Entry[] {
  return typeof table === 'object' && table !== null ? Object.entries(table) : [];
}

function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((table, key) => entriesOf(table).find(([name]) => name === key)?.[1], value);
}
