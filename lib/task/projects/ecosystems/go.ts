import { posix } from 'node:path';
import { shellWord } from '../../../domain/messages/text/format.ts';
import type { Ecosystem, ProjectCheck } from '../ecosystem.ts';
import { isInside, type Manifests, wordsOf } from '../manifests.ts';
import { ownerOf } from '../members.ts';

/** What `./...` passes over, and the file that only pins the versions of tools. */
const NOT_BUILT = /(^|\/)([._][^/]*|vendor|testdata|tools\.go)(\/|$)/;
const LINT_SETTINGS = ['.golangci.yml', '.golangci.yaml', '.golangci.toml'];

export const go: Ecosystem = {
  id: 'go',
  marker: /(^|\/)go\.(mod|work)$/,
  sources: /\.go$/,
  reads: /(^|\/)(go\.(mod|work)|\.golangci\.(ya?ml|toml))$/,
  inputs: /(^|\/)go\.(mod|sum|work|work\.sum)$/,
  keeps: { home: /^go\/pkg(\/|$)/ },
  downloads: /^go\/pkg\/mod\/cache\/download(\/|$)/,
  artifacts: ['/coverage.out', '/cover.out', '/go.work.sum'],

  describe(manifests, folder, { ci, projects }) {
    const { paths, texts } = manifests;
    const because = ['go.work', 'go.mod'].find((path) => paths.has(path));
    if (!because) return undefined;
    const modules = modulesOf(manifests);
    const needsModules = modules.some((module) =>
      /^[ \t]*require\b/m.test(texts.get(posix.join(module, 'go.mod')) ?? ''),
    );
    // Go refuses to work on a module that the go.work above it does not list.
    const isUnlisted =
      because === 'go.mod' &&
      projects.some((each) => each.because === 'go.work' && isInside(folder, each.folder));
    const prefix = isUnlisted ? 'GOWORK=off ' : '';
    const download = { commands: [`${prefix}go mod download`] };
    return {
      manager: 'go',
      because,
      tools: ['go'],
      install: needsModules && !paths.has('vendor/modules.txt') ? download : undefined,
      checks: checksOf(manifests, modules, ci, prefix),
      includes: (module) => modules.includes(module),
      // Or Go would fetch another release than the one that it was given.
      env: () => ({ env: { GOTOOLCHAIN: 'local' } }),
    };
  },
};

/** The folders of a workspace's modules, or just the module's own. */
function modulesOf({ paths, texts }: Manifests): string[] {
  const workspace = texts.get('go.work');
  if (workspace === undefined) return [''];
  const uses = workspace
    .split('\n')
    .flatMap((line) => (line.includes('=>') ? [] : line.replace(/\/\/.*/, '')));
  const files = uses.flatMap(wordsOf).map((word) => posix.join(word, 'go.mod'));
  return [...new Set(files)].filter((file) => paths.has(file)).map((file) => file.replace(/\/?go\.mod$/, ''));
}

function checksOf(manifests: Manifests, modules: string[], ci: string, prefix: string): ProjectCheck[] {
  const sources = sourcesOf(manifests, modules);
  if (sources.length === 0) return [];
  const packages = modules.map((module) => shellWord(`./${posix.join(module, '...')}`)).join(' ');
  // golangci-lint 2 does not read the settings of version 1.
  const hasLintSettings = LINT_SETTINGS.some((path) =>
    /^version *[:=] *["']?2/m.test(manifests.texts.get(path) ?? ''),
  );
  const all: [isUsed: boolean, check: ProjectCheck][] = [
    [true, { kind: 'build', run: `${prefix}go build -o /dev/null ${packages}` }],
    [
      sources.some((path) => path.endsWith('_test.go')),
      { kind: 'test', run: `${prefix}go test ${packages}` },
    ],
    [/\bgo[)}]? vet\b/i.test(ci), { kind: 'lint', name: 'vet', run: `${prefix}go vet ${packages}` }],
    [
      ci.includes('golangci-lint') && hasLintSettings,
      { kind: 'lint', name: 'golangci-lint', run: `${prefix}golangci-lint run ${packages}` },
    ],
    [
      /\bgofmt( -[sew])* -[ld]\b|\bid: go-fmt\b/.test(ci),
      { kind: 'lint', name: 'format', run: '! gofmt -l . | grep -v -e vendor/ -e testdata/' },
    ],
  ];
  return all.flatMap(([isUsed, check]) => (isUsed ? check : []));
}

/** Without those of the other modules below. */
function sourcesOf({ paths }: Manifests, modules: string[]): string[] {
  const all = new Set([...paths].filter((path) => path.endsWith('/go.mod')).map(posix.dirname));
  const own = new Set(modules);
  return [...paths].filter(
    (path) => path.endsWith('.go') && !NOT_BUILT.test(path) && own.has(ownerOf(path, all)),
  );
}
