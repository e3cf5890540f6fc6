import type { BlockedHost } from '../../domain/outcome/blocked-host.ts';
import { excerpt } from '../../domain/outcome/excerpt.ts';
import type { Choices, TreeCheck } from '../../domain/outcome/tree-check.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import { failedTestsOf, observed } from '../../domain/test-results/proof.ts';
import { type CheckRun, countRan, hasFailed, ran, testsIn } from '../../domain/test-results/results.ts';
import { notVerified, verdictOn } from '../../domain/test-results/verdict.ts';
import type { GitDir } from '../../infra/git/git.ts';
import type { Redactor } from '../../util/redact/redactor.ts';
import { chooseChecks } from '../checks/choose-checks.ts';
import type { Codebase } from '../dependencies/codebase.ts';
import { readCommitSetup } from '../dependencies/commit-setup.ts';
import { contentAt } from '../dependencies/content.ts';
import type { DependencyManager } from '../dependencies/dependency-manager.ts';
import type { Profile } from '../harness/formats.ts';
import { firstFew, fitToKeep, setupToKeep } from '../pipeline/codebase.ts';
import { missingIn } from '../pipeline/prepare/content.ts';
import { prerequisitesOf, TOOL_REMEDIES } from '../pipeline/prepare/method.ts';
import { readServicePlan } from '../services/plan.ts';
import { lackOf } from '../toolchains/toolchain.ts';
import { passesOnBrokenCode } from './broken-code.ts';
import { type Chosen, choicesOf, toolsWanted } from './choices.ts';
import { defaultBranchIn } from './default-branch.ts';

/** A commit, and the settings to try on it. They need not be the default branch's. */
export interface Tried {
  mirror: GitDir;
  headSha: string;
  policy: Policy;
  /** The control branch's. */
  profiles: Profile[];
}

/** With `isFork`, the setup gets no credential and is kept for no later check. */
export type TreeToCheck = Tried & Omit<Codebase, 'trunkSha' | 'commitSetups' | 'onBlocked'>;

interface Ports {
  dependencyManager: DependencyManager;
  redactor: Redactor;
  /** Told before any code of the repository's runs. */
  onChosen?(choices: Choices): void;
}

/** Only reads. */
export async function explainTree(tried: Tried, redactor: Redactor): Promise<Choices> {
  const chosen = await choose(tried);
  return redacted(choicesOf(chosen, toolsWanted(chosen)), redactor);
}

/** Runs setup and every check in a clean sandbox. No run uses what it sets up, or the hosts that it reaches. */
export async function checkTree(
  tree: TreeToCheck,
  ports: Ports,
  { triesBrokenCode = false } = {},
): Promise<TreeCheck> {
  const { dependencyManager, redactor } = ports;
  const chosen = await choose(tree);
  const { commitSetup, checks } = chosen;
  let blocked: BlockedHost[] = [];
  const codebase: Codebase = {
    ...tree,
    subject: `check ${tree.subject}`,
    trunkSha: undefined,
    defaultBranch: tree.defaultBranch ?? (await defaultBranchIn(tree, tree.policy)),
    commitSetups: [commitSetup],
    onBlocked({ host, because }) {
      blocked = firstFew([...blocked, { host: redactor.redactQuickly(host), because }]);
    },
  };
  const { tools, missing } = await dependencyManager.toolsOf(codebase, prerequisitesOf(tree, checks));
  const choices = redacted(choicesOf(chosen, tools), redactor);
  ports.onChosen?.(choices);
  if (missing.length > 0) {
    const obstacle = redactor.redactQuickly(`${lackOf(missing)}\n\n${TOOL_REMEDIES}`);
    return { status: 'failed', choices, obstacle, setup: { status: 'none' }, results: [], blocked };
  }
  const run = await dependencyManager.check(codebase, tree.headSha, checks.commands, {
    goesOnAfterFailure: true,
  });
  const findings = await findingsIn(run, redactor);
  const isWorthTrying = triesBrokenCode && findings.status === 'passed';
  return {
    ...findings,
    passesOnBrokenCode: isWorthTrying
      ? await passesOnBrokenCode(run, codebase, dependencyManager)
      : undefined,
    choices,
    missingContent: missingIn(await contentAt(codebase, tree.headSha), redactor),
    reachable: await dependencyManager.allowedHosts(codebase),
    blocked,
  };
}

async function choose({ mirror, headSha, policy, profiles }: Tried): Promise<Chosen> {
  const commitSetup = await readCommitSetup({ mirror, policy }, headSha);
  const checks = chooseChecks(policy, profiles, [commitSetup.manifests]);
  return { policy, commitSetup, checks, servicePlan: await readServicePlan(mirror, policy, commitSetup) };
}

function redacted(choices: Choices, { redactQuickly }: Redactor): Choices {
  return JSON.parse(JSON.stringify(choices), (_, value) =>
    typeof value === 'string' ? redactQuickly(value) : value,
  );
}

/** The tree is its own baseline. */
async function findingsIn(
  run: CheckRun,
  redactor: Redactor,
): Promise<Omit<TreeCheck, 'choices' | 'blocked'>> {
  const { setup } = run;
  const tests = testsIn(run);
  const verdict = setup.unready ? notVerified('not_set_up') : verdictOn(run);
  const results = await Promise.all(
    run.results.map(async (result) => {
      const { command, output, ms, kind } = result;
      const failure = hasFailed(result) ? result.failure : undefined;
      const kept = await fitToKeep({ command, failure, output, ms }, redactor);
      return failure && kind !== 'test' ? { ...kept, holdsNothing: true } : kept;
    }),
  );
  const failed = failedTestsOf(observed(run)).map((test) => ({
    ...test,
    name: redactor.redactQuickly(test.name),
  }));
  return {
    ...(observed(run).hasFailed ? { status: 'failed' } : verdict),
    setup: await setupToKeep(setup, redactor),
    results,
    tests: tests && { ran: countRan(tests), skipped: tests.named.filter((test) => !ran(test)).length },
    failedTests: excerpt(failed),
  };
}
