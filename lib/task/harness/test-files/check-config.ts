import { posix } from 'node:path';
import type { EditedFile } from '../../../domain/test-results/sources.ts';
import { inSections, packageJsonIn, reachable } from './test-config.ts';

const SCRIPTS = /^(pre|post)?(lint|build|type-?check|check|types|format|fmt|prettier)($|[:_-])/;
const PACKAGE_KEYS = ['eslintConfig', 'eslintIgnore', 'prettier', 'xo', 'standard'];
const PYTHON = inSections(/^\[(tool\.)?(ruff|mypy|pyright|ty|black|isort|pylint|flake8)\b/, /^(ruff|mypy)\./);
const CARGO = inSections(/^\[(workspace\.)?lints\b/, /^lints\./);

/** Even a new one may turn rules off for its folder. */
const LINTER_FILE =
  /^(\.(es|ox|style)lint(rc|ignore)|eslint\.config\.|biome\.jsonc?$|\.prettier(rc|ignore)|prettier\.config\.|\.?(ruff|clippy|rustfmt)\.toml$|\.?mypy\.ini$|pyrightconfig\.json$|\.flake8$|\.golangci\.|\.(rubocop|standard)(_todo)?\.yml$|(checkstyle|detekt|spotbugs|pmd)[\w-]*\.(xml|yml)$)/;

/** The files that have other uses too. Each gives the part of a text that bears on the checks, going by the old one. */
const MANIFESTS: [RegExp, (text: string, old: string) => string][] = [
  [/^package\.json$/, inPackageJson],
  [/^tsconfig\b.*\.json$/, (text) => text],
  [/^(pyproject\.toml|setup\.cfg)$/, PYTHON],
  [/^Cargo\.toml$/, CARGO],
];

export function mayConfigureChecks(path: string): boolean {
  const name = posix.basename(path);
  return LINTER_FILE.test(name) || MANIFESTS.some(([pattern]) => pattern.test(name));
}

/** Whether an edit changes how the code is linted, type-checked or built, and so may weaken that. */
export function changesChecks({ path, before, after }: EditedFile): boolean {
  const name = posix.basename(path);
  if (LINTER_FILE.test(name)) return before !== after;
  const [, extract] = MANIFESTS.find(([pattern]) => pattern.test(name)) ?? [];
  return before !== undefined && extract?.(before, before) !== extract?.(after ?? '', before);
}

/** A script that the patch adds weakens nothing. */
function inPackageJson(text: string, old: string): string {
  const { scripts, settings } = packageJsonIn(text) ?? {};
  const names = reachable(packageJsonIn(old)?.scripts ?? new Map(), SCRIPTS);
  return JSON.stringify([
    names.map((name) => scripts?.get(name)),
    PACKAGE_KEYS.map((key) => settings?.[key]),
  ]);
}
