import { posix } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import type { Ecosystem, ProjectCheck } from '../ecosystem.ts';
import { type Manifests, parsed, wordsOf } from '../manifests.ts';

const Manifest = z.object({ workspace: z.object({ exclude: z.array(z.string()).catch([]) }) });

const CLIPPY = /\bcargo(?: \+stable)? clippy\b([^\n&|;]{0,500})/;
const CLIPPY_SCOPE = /^--(workspace|all|all-targets|all-features|lib|bins|tests|examples|no-deps)$/;
const LINT_LEVEL = /(?<= )(-[ADFW] ?|--(allow|deny|forbid|warn)[ =])[\w:-]+/g;
const FORMAT_CHECK = /\bcargo(?: \+stable)? fmt\b[^\n&|;]{0,80} --check\b/;

export const rust: Ecosystem = {
  id: 'rust',
  marker: /(^|\/)Cargo\.toml$/,
  sources: /\.rs$/,
  reads: /(^|\/)Cargo\.toml$/,
  inputs: /(^|\/)(Cargo\.(toml|lock)|rust-toolchain(\.toml)?|\.cargo\/config(\.toml)?)$/,
  keeps: { home: /^\.cargo\/(registry|git)(\/|$)/ },
  downloads: /^\.cargo\/(registry|git)(\/|$)/,
  artifacts: ['/target/', '/Cargo.lock'],

  describe(manifests, _, { ci }) {
    const manifest = manifests.texts.get('Cargo.toml');
    if (manifest === undefined) return undefined;
    const workspace = workspaceIn(manifests, '');
    const fetch = manifests.paths.has('Cargo.lock') ? 'cargo fetch --locked' : 'cargo fetch';
    const needs = /^tauri(\.\w+)? *=/m.test(manifest) ? "Tauri's system libraries" : undefined;
    const checks: ProjectCheck[] = [
      // It builds the libraries, programs and examples too.
      { kind: 'test', run: 'cargo test --workspace --offline --no-fail-fast', needs },
      ...clippyIn(ci).map((run): ProjectCheck => ({ kind: 'lint', run, needs })),
    ];
    if (FORMAT_CHECK.test(ci)) checks.push({ kind: 'lint', name: 'format', run: 'cargo fmt --all --check' });
    return {
      manager: 'cargo',
      because: manifests.paths.has('Cargo.lock') ? 'Cargo.lock' : 'Cargo.toml',
      tools: ['cargo'],
      install: workspace || manifest.includes('dependencies') ? { commands: [fetch] } : undefined,
      checks,
      includes(crate) {
        if (!workspace) return false;
        const isExcluded = workspace.exclude.some((path) => `${crate}/`.startsWith(posix.join(path, '/')));
        if (!isExcluded && !workspaceIn(manifests, crate)) return true;
        // Many a crate is kept out because it builds only for another machine, so it counts only if CI names it.
        return !wordsOf(ci).some((word) => `/${word}/`.includes(`/${crate}/`));
      },
    };
  },
};

function workspaceIn({ texts }: Manifests, folder: string): { exclude: string[] } | undefined {
  return Manifest.safeParse(parsed(parse, texts.get(posix.join(folder, 'Cargo.toml')))).data?.workspace;
}

/** As strict as in CI, and no stricter. */
function clippyIn(ci: string): string[] {
  const [, given] = CLIPPY.exec(ci) ?? [];
  if (given === undefined) return [];
  const [options = '', lints = ''] = given.split(/ --(?= )/);
  const scope = options.split(' ').filter((word) => CLIPPY_SCOPE.test(word));
  const levels =
    lints.match(LINT_LEVEL) ?? (/\bRUSTFLAGS[:=].{0,80}-D ?warnings/.test(ci) ? ['-D warnings'] : []);
  return [['cargo clippy --offline', ...scope, ...(levels.length > 0 ? ['--', ...levels] : [])].join(' ')];
}
