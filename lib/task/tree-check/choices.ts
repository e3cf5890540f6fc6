import { posix } from 'node:path';
import type { Choices } from '../../domain/outcome/tree-check.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import { POLICY_PATH } from '../../domain/policy/policy-problem.ts';
import type { Check } from '../checks/check.ts';
import type { Checks } from '../checks/choose-checks.ts';
import { checksOfProfile } from '../checks/profiles.ts';
import type { CommitSetup } from '../dependencies/commit-setup.ts';
import { findProjects, MAX_PROJECTS } from '../projects/find-projects.ts';
import { inFolder, nameOf, type Project } from '../projects/project.ts';
import { serviceChoices } from '../services/choices.ts';
import type { ServicePlan } from '../services/plan.ts';

/** Gives each thing that was chosen for a tree its reason. */
export function choicesOf(
  policy: Policy,
  commitSetup: CommitSetup,
  checks: Checks,
  servicePlan: ServicePlan,
): Choices {
  const { manifests, installPlan } = commitSetup;
  const { projects } = installPlan;
  const sourceOf = (isSource: (project: Project) => boolean): string => {
    const project = projects.find(isSource);
    return project ? fileOf(project) : POLICY_PATH;
  };
  const sourceOfCheck = ({ run, project }: Check): string =>
    (policy.verify === 'auto' &&
      checks.profiles.find((profile) =>
        checksOfProfile(profile, [manifests]).some((each) => each.run === run),
      )?.source) ||
    sourceOf((each) => nameOf(each) === project);
  const installs = (run: string) => (project: Project) =>
    policy.setup === 'auto' &&
    (project.install?.commands ?? []).some((line) => inFolder(project.folder, line) === run);
  const tools = new Set([...installPlan.tools, ...checks.projects.flatMap((project) => project.tools)]);
  const { services, variables, leftOut } = serviceChoices(servicePlan, policy.env);

  return {
    projects: projects.map((project) => ({
      name: nameOf(project),
      folder: project.folder,
      manager: project.manager,
      because: fileOf(project),
    })),
    tools: [...tools].map((name) => ({ name, because: sourceOf((project) => project.tools.includes(name)) })),
    services,
    variables,
    setup: installPlan.commands.map((run) => ({ run, because: sourceOf(installs(run)) })),
    checks: checks.commands.map((check) => ({
      run: check.run,
      kind: check.kind,
      because: sourceOfCheck(check),
    })),
    leftOut: [
      ...leftOut,
      ...checks.leftOut.map(({ run, needs }) => ({
        what: run,
        why: `needs ${needs}, which automatic setup does not give`,
      })),
      ...findProjects(manifests).unexamined.map((folder) => ({
        what: folder,
        why: `is past the limit of ${MAX_PROJECTS} projects`,
      })),
    ],
    allowedHosts: policy.network.allow,
  };
}

function fileOf({ folder, because }: Project): string {
  return posix.join(folder, because);
}
