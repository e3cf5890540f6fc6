import { posix } from 'node:path';
import type { Choices } from '../../domain/outcome/tree-check.ts';
import type { Policy } from '../../domain/policy/policy.ts';
import { POLICY_PATH } from '../../domain/policy/policy-problem.ts';
import type { Check } from '../checks/check.ts';
import type { Checks } from '../checks/choose-checks.ts';
import { checksOfProfile } from '../checks/profiles.ts';
import type { CommitSetup } from '../dependencies/commit-setup.ts';
import { prerequisitesOf } from '../pipeline/prepare/method.ts';
import type { Manifests } from '../projects/manifests.ts';
import { inFolder, nameOf, type Project } from '../projects/project.ts';
import { serviceChoices } from '../services/choices.ts';
import type { ServicePlan } from '../services/plan.ts';
import { programNamed } from '../toolchains/programs.ts';
import { programsIn, wantedBy } from '../toolchains/wants.ts';
import { leftOutOf } from './left-out.ts';

/** What follows from a tree's text and a policy. */
export interface Chosen {
  policy: Policy;
  commitSetup: CommitSetup;
  checks: Checks;
  servicePlan: ServicePlan;
}

type Tool = Omit<Choices['tools'][number], 'because'>;

/** The programs that would be looked for. */
export function toolsWanted({ policy, commitSetup: { manifests, installPlan }, checks }: Chosen): Tool[] {
  const { wants } = wantedBy(policy, manifests, installPlan.projects, prerequisitesOf({ policy }, checks));
  return wants.map(({ name, folder, asked }) => ({ program: name, folder: folder || undefined, asked }));
}

/** Gives each thing that was chosen for a tree its reason. */
export function choicesOf({ policy, commitSetup, checks, servicePlan }: Chosen, tools: Tool[]): Choices {
  const { manifests, installPlan } = commitSetup;
  const { projects } = installPlan;
  const sourceOf = (isSource: (project: Project) => boolean): string => {
    const project = projects.find(isSource);
    return project ? fileOf(project) : POLICY_PATH;
  };
  const manifestOf = (name: string | undefined): string => {
    const project = projects.find((each) => nameOf(each) === name);
    return project ? markerOf(project, manifests) : POLICY_PATH;
  };
  const sourceOfCheck = ({ run, project }: Check): string =>
    (policy.verify === 'auto' &&
      checks.profiles.find((profile) =>
        checksOfProfile(profile, [manifests]).some((each) => each.run === run),
      )?.source) ||
    manifestOf(project);
  const sourceOfTool = ({ program, folder = '' }: Tool): string => {
    const isAmong = (keys: string[]): boolean => keys.some((key) => programNamed(key)?.names[0] === program);
    const profile = checks.profiles.find(({ prerequisites }) => isAmong(prerequisites));
    // A project also brings what its programs run on, or call.
    const isInPolicy =
      Object.hasOwn(policy.tools, program) || isAmong(programsIn([policy.setup, policy.verify].flat()));
    const here = projects.filter((project) => project.folder === folder);
    const project = here.find(({ tools }) => isAmong(tools)) ?? (profile || isInPolicy ? undefined : here[0]);
    return project ? fileOf(project) : (profile?.source ?? POLICY_PATH);
  };
  const installs = (run: string) => (project: Project) =>
    policy.setup === 'auto' &&
    (project.install?.commands ?? []).some((line) => inFolder(project.folder, line) === run);
  const { services, variables, leftOut } = serviceChoices(servicePlan, policy.env);

  return {
    projects: projects.map((project) => ({
      name: nameOf(project),
      folder: project.folder,
      manager: project.manager,
      because: fileOf(project),
    })),
    tools: tools.map((tool) => ({ ...tool, because: tool.asked?.file ?? sourceOfTool(tool) })),
    services,
    variables,
    setup: installPlan.commands.map((run) => ({ run, because: sourceOf(installs(run)) })),
    checks: checks.commands.map((check) => ({
      run: check.run,
      kind: check.kind,
      because: sourceOfCheck(check),
    })),
    leftOut: [...leftOut, ...leftOutOf(policy, commitSetup, checks)],
    allowedHosts: policy.network.allow,
  };
}

function fileOf({ folder, because }: Project): string {
  return posix.join(folder, because);
}

/** Its checks are written there, and not in the lockfile that shows its manager. */
function markerOf(project: Project, { paths }: Manifests): string {
  const { ecosystem, folder } = project;
  const isMarker = (path: string): boolean =>
    ecosystem.marker.test(path) && posix.dirname(path) === (folder || '.');
  return [fileOf(project), ...paths].find(isMarker) ?? fileOf(project);
}
