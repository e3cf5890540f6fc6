import type { Policy } from '../../domain/policy/policy.ts';
import { ISSUE_BRANCHES, TASK_BRANCHES } from '../../domain/policy/policy-names.ts';
import { POLICY_PATH } from '../../domain/policy/policy-problem.ts';
import type { RepositoryClient } from '../../infra/github/github.ts';
import { isLasting } from '../read-policy.ts';

/** What is wrong with a repository's set-up, and how to mend it. A blocker would spoil every run, a warning only some. */
interface Obstacles {
  blockers: string[];
  warnings: string[];
}

const MUST_WRITE = ['contents', 'pull_requests', 'issues', 'checks'];
const GRANT = 'Add that in the App’s settings, then accept the change on the installation.';
const OTHER_ARCHIVE = `set archive.branch in ${POLICY_PATH} to another name`;
const BYPASS = 'Put the App on the ruleset’s bypass list, or exclude';
const LABEL_COLOR = '5319e7';
const OWN_BRANCHES = {
  issue: { folder: ISSUE_BRANCHES, purpose: 'work on issues' },
  task: { folder: TASK_BRANCHES, purpose: 'direct tasks' },
  setup: { folder: TASK_BRANCHES, purpose: 'proposed settings' },
};

/** Ruleset rules that no direct push meets. */
const REFUSING_RULES = [
  'creation',
  'update',
  'pull_request',
  'merge_queue',
  'required_status_checks',
  'required_deployments',
  'required_signatures',
  'workflows',
  'code_scanning',
];
/** Whether these refuse a push depends on what is in it. */
const CONDITIONAL_RULE = /_pattern$|_restriction$|^max_file_/;

/** Finds what would stop a run's result from landing, before money is spent. Also creates the labels. */
export async function preflight(client: RepositoryClient, policy: Policy): Promise<Obstacles> {
  const permissions = judgePermissions(await client.permissions());
  // Without them, GitHub would refuse the other questions.
  if (permissions.blockers.length > 0) return permissions;
  const archive = await inspectArchiveBranch(client, policy.archive.branch);
  const issues = await inspectOwnBranches(client, policy, 'issue');
  return {
    blockers: archive.blockers,
    warnings: [
      ...permissions.warnings,
      ...archive.warnings,
      ...issues.blockers,
      ...issues.warnings,
      ...(await createLabels(client, policy)),
    ],
  };
}

function judgePermissions(granted: Record<string, string>): Obstacles {
  const missing = MUST_WRITE.filter((name) => granted[name] !== 'write').map((name) => `${name}: write`);
  const noLogs = `The App lacks the permission actions: read, so agents get no logs of failed jobs. ${GRANT}`;
  const noStatuses = `The App lacks the permission statuses: read, so agents are not told of failed commit statuses. ${GRANT}`;
  return {
    blockers: missing.length > 0 ? [`The App lacks the permission ${missing.join(' and ')}. ${GRANT}`] : [],
    warnings: [...(granted.actions ? [] : [noLogs]), ...(granted.statuses ? [] : [noStatuses])],
  };
}

async function inspectArchiveBranch(client: RepositoryClient, branch: string): Promise<Obstacles> {
  const head = await client.branchHead(branch);
  const clash = await archiveClash(client, branch, head);
  // Nobody should be told to loosen the rules of a branch that is not Lathe's.
  if (clash) return { blockers: [clash], warnings: [] };
  const { refusing, conditional } = await bindingRules(client, branch, head ? ['creation'] : []);
  const about = (verb: string, rules: string[]): string[] =>
    ruleSentence(`${verb} Lathe’s pushes to its archive branch "${branch}"`, rules, 'that branch');
  return { blockers: about('refuses', refusing), warnings: about('may refuse', conditional) };
}

async function archiveClash(
  client: RepositoryClient,
  branch: string,
  head: string | undefined,
): Promise<string | undefined> {
  if (branch === (await client.describe()).defaultBranch) {
    return `The archive branch "${branch}" is the default branch. To keep runs apart from the code, ${OTHER_ARCHIVE}.`;
  }
  if (head) {
    if (await client.readFile('.lathe/config.json', head)) return undefined;
    return `The branch "${branch}" has no .lathe/config.json, so it is not Lathe’s archive. Rename it, or ${OTHER_ARCHIVE}.`;
  }
  const inTheWay = [
    ...(await client.branchesStartingWith(`${branch}/`)),
    ...(await branchesAbove(client, branch)),
  ];
  if (inTheWay.length === 0) return undefined;
  const [more, them] =
    inTheWay.length > 1 ? [` and ${inTheWay.length - 1} more like it`, 'them'] : ['', 'it'];
  return `Git cannot create the archive branch "${branch}" beside the branch "${inTheWay[0]}"${more}. Rename or delete ${them}, or ${OTHER_ARCHIVE}.`;
}

/** Git keeps branches as files, so `a` stands in the way of `a/b`. */
async function branchesAbove(client: RepositoryClient, branch: string): Promise<string[]> {
  for (const { index } of branch.matchAll(/\//g)) {
    if (await client.branchHead(branch.slice(0, index))) return [branch.slice(0, index)];
  }
  return [];
}

/** Its blockers stop only that kind of work. */
export async function inspectOwnBranches(
  client: RepositoryClient,
  { commits }: Policy,
  kind: keyof typeof OWN_BRANCHES,
): Promise<Obstacles> {
  const { folder, purpose } = OWN_BRANCHES[kind];
  const branches = `${folder}/* branches for ${purpose}`;
  if (await client.branchHead(folder)) {
    const clash = `Git cannot create the ${branches} beside the branch "${folder}". Rename or delete it.`;
    return { blockers: [clash], warnings: [] };
  }
  const met = commits.sign === false ? [] : ['required_signatures'];
  const { refusing, conditional } = await bindingRules(client, `${folder}/1`, met);
  const verb = refusing.length > 0 ? 'refuses' : 'may refuse';
  const effect = `${verb} Lathe’s pushes to the ${branches}`;
  const sentences = ruleSentence(effect, [...refusing, ...conditional], 'those branches');
  return refusing.length > 0 ? { blockers: sentences, warnings: [] } : { blockers: [], warnings: sentences };
}

export async function requiresLinearHistory(client: RepositoryClient, branch: string): Promise<boolean> {
  const rules = await client.branchRules(branch);
  return rules.some(({ type, canBypass }) => type === 'required_linear_history' && !canBypass);
}

async function bindingRules(
  client: RepositoryClient,
  branch: string,
  met: string[],
): Promise<{ refusing: string[]; conditional: string[] }> {
  const binding = (await client.branchRules(branch)).filter((rule) => !rule.canBypass);
  const types = [...new Set(binding.map(({ type }) => type))].filter((type) => !met.includes(type));
  return {
    refusing: types.filter((type) => REFUSING_RULES.includes(type)),
    conditional: types.filter((type) => CONDITIONAL_RULE.test(type)),
  };
}

function ruleSentence(effect: string, rules: string[], branches: string): string[] {
  return rules.length > 0
    ? [`A ruleset ${effect} (${rules.join(', ')}). ${BYPASS} ${branches} from it.`]
    : [];
}

async function createLabels(client: RepositoryClient, { labels }: Policy): Promise<string[]> {
  const warnings: string[] = [];
  for (const [name, description] of [
    [labels.process, 'Ask Lathe to work on this'],
    [labels.plan, 'Ask Lathe for a plan'],
  ] as const) {
    try {
      await client.ensureLabel({ name, description, color: LABEL_COLOR });
    } catch (error) {
      if (!isLasting(error)) throw error;
      warnings.push(`The label "${name}" could not be created (${error.message}). Create it yourself.`);
    }
  }
  return warnings;
}
