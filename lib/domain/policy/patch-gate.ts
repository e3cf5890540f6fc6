import { posix } from 'node:path';
import ignore from 'ignore';
import { excerpt } from '../outcome/excerpt.ts';
import type { Hold } from '../outcome/outcome.ts';
import { CI_CONFIGURATION } from './ci-paths.ts';
import { isInstruction } from './instruction-paths.ts';
import type { Policy } from './policy.ts';
import { POLICY_PATH } from './policy-problem.ts';

const PROTECTED_PATHS = [
  ...CI_CONFIGURATION,
  '/.github/lathe.yml',
  '/.github/lathe.yaml',
  '/CODEOWNERS',
  '/.github/CODEOWNERS',
  '/docs/CODEOWNERS',
  '/.latheignore',
];

/** Deleting this many files is a mass deletion; so is deleting most of a repository. */
const MASS_DELETION = { files: 50, filesOfSmallRepository: 5 };

type Rule = Hold['reasons'][number]['rule'];

export interface PatchedPath {
  path: string;
  /** Gone, and not merely moved. */
  isDeleted: boolean;
  isSubmodule: boolean;
  linkTarget?: string;
  /** The base's instructions link to it, or import it as more instructions. */
  feedsInstructions?: boolean;
}

export interface PatchFacts {
  paths: PatchedPath[];
  filesBefore: number;
  failsVerification?: boolean;
  losesTests?: boolean;
  /** Each one that it adds, masked, with its place. */
  secrets?: string[];
  /** The files and folders of the plan that it follows. With none, there is no scope to leave. */
  scope?: string[];
  /** Lathe wrote its policy file, from settings that it has proven. Merging those is their approval. */
  isProposal?: boolean;
}

/** Why a finished patch may not be pushed on the strength of the request's approval, if it may not. */
export function holdFor(patch: PatchFacts, policy: Policy): Hold | undefined {
  const isProtected = ignore({ allowRelativePaths: true }).add([
    ...policy.protected_paths.map((pattern) => pattern.normalize()),
    ...PROTECTED_PATHS,
  ]);
  const rules: Partial<Record<Rule, PatchedPath[]>> = {
    'protected-path': patch.paths.filter(
      ({ path }) => isProtected.ignores(path.normalize()) && !(patch.isProposal && path === POLICY_PATH),
    ),
    instructions: patch.paths.filter(instructsAgents),
    submodule: patch.paths.filter(({ path, isSubmodule }) => isSubmodule || path === '.gitmodules'),
    'escaping-symlink': patch.paths.filter(linksOutOfTree),
    'mass-deletion': massDeletion(patch),
  };
  const reason = (rule: Rule, found: PatchedPath[] = []): Hold['reasons'][number] => ({
    rule,
    paths: excerpt(found.map(({ path }) => path)),
  });
  const dangers = [
    ...(patch.secrets?.length ? [{ rule: 'secret' as const, paths: excerpt(patch.secrets) }] : []),
    ...Object.entries(rules).flatMap(([rule, found]) =>
      found.length > 0 ? reason(rule as Rule, found) : [],
    ),
  ];
  const strays = outsideScope(patch);
  const reasons = [
    ...dangers,
    ...(patch.failsVerification ? [reason('failed-verification')] : []),
    ...(patch.losesTests ? [reason('lost-tests')] : []),
    ...(strays.length > 0 ? [reason('outside-plan', strays)] : []),
  ];
  if (reasons.length > 0) return { level: dangers.length > 0 ? 'dangerous' : 'controlled', reasons };
  return policy.approval.publish === 'always'
    ? { level: 'controlled', reasons: [reason('always')] }
    : undefined;
}

function outsideScope({ paths, scope = [] }: PatchFacts): PatchedPath[] {
  const folders = scope.map((entry) => entry.normalize().replace(/\/?$/, '/'));
  const isInside = (path: string): boolean =>
    folders.some((folder) => `${path.normalize()}/`.startsWith(folder));
  return scope.length > 0 ? paths.filter(({ path }) => !isInside(path)) : [];
}

/** GitHub takes these only from an App that has the `workflows` permission. */
export function isWorkflow(path: string): boolean {
  return path.startsWith('.github/workflows/');
}

function instructsAgents({ path, feedsInstructions = false }: PatchedPath): boolean {
  return feedsInstructions || isInstruction(path);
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
