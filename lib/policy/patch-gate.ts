import { posix } from 'node:path';
import ignore from 'ignore';
import { excerpt } from '../outcome/excerpt.ts';
import type { Hold } from '../outcome/outcome.ts';
import type { Policy } from './policy.ts';

const PROTECTED_PATHS = [
  '/.github/workflows',
  '/.github/lathe.yml',
  '/.github/lathe.yaml',
  '/CODEOWNERS',
  '/.github/CODEOWNERS',
  '/docs/CODEOWNERS',
  '/.latheignore',
];

/** Deleting this many files is a mass deletion; so is deleting most of a repository. */
const MASS_DELETION = { files: 50, filesOfSmallRepository: 5 };

export interface PatchedPath {
  path: string;
  /** Gone, and not merely moved. */
  isDeleted: boolean;
  isSubmodule: boolean;
  linkTarget?: string;
}

export interface PatchFacts {
  paths: PatchedPath[];
  filesBefore: number;
}

/** Why a finished patch may not be pushed on the strength of the request's approval, if it may not. */
export function holdFor(patch: PatchFacts, policy: Policy): Hold | undefined {
  const isProtected = ignore({ allowRelativePaths: true }).add([
    ...policy.protected_paths,
    ...PROTECTED_PATHS,
  ]);
  const rules: Record<Exclude<Hold['reasons'][number]['rule'], 'always'>, PatchedPath[]> = {
    'protected-path': patch.paths.filter(({ path }) => isProtected.ignores(path)),
    submodule: patch.paths.filter(({ path, isSubmodule }) => isSubmodule || path === '.gitmodules'),
    'escaping-symlink': patch.paths.filter(linksOutOfTree),
    'mass-deletion': massDeletion(patch),
  };
  const reasons = Object.entries(rules)
    .filter(([, found]) => found.length > 0)
    .map(([rule, found]) => ({
      rule: rule as keyof typeof rules,
      paths: excerpt(found.map(({ path }) => path)),
    }));
  if (reasons.length > 0) return { level: 'dangerous', reasons };
  if (policy.approval.publish === 'risky') return undefined;
  return { level: 'controlled', reasons: [{ rule: 'always', paths: excerpt([]) }] };
}

/** GitHub takes these only from an App that has the `workflows` permission. */
export function isWorkflow(path: string): boolean {
  return path.startsWith('.github/workflows/');
}

function linksOutOfTree({ path, linkTarget }: PatchedPath): boolean {
  if (linkTarget === undefined) return false;
  const steps = linkTarget.split('/').filter((step) => step !== '' && step !== '.');
  // A named step may be a link itself, so nobody can say where a `..` after it leads.
  const climbsAfterName = steps.some((step, i) => step === '..' && i > 0 && steps[i - 1] !== '..');
  const reached = posix.join(posix.dirname(path), linkTarget).toLowerCase().split('/');
  return posix.isAbsolute(linkTarget) || climbsAfterName || reached[0] === '..' || reached.includes('.git');
}

function massDeletion({ paths, filesBefore }: PatchFacts): PatchedPath[] {
  const deleted = paths.filter(({ isDeleted }) => isDeleted);
  const isMost = deleted.length >= MASS_DELETION.filesOfSmallRepository && deleted.length > filesBefore / 2;
  return isMost || deleted.length >= MASS_DELETION.files ? deleted : [];
}
