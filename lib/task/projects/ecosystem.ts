import type { CheckKind } from '../../domain/outcome/commands.ts';
import type { Manifests } from './manifests.ts';

/** All that Lathe knows of one language. Its patterns are for paths from the repository's root, so at any depth. */
export interface Ecosystem {
  /** A verification profile with this id replaces its checks. */
  id: string;
  /** A file whose folder may be a project. */
  marker: RegExp;
  /** The files in its language. They tell whose a changed file is, where projects of two languages enclose it. */
  sources?: RegExp;
  /** The files whose text `describe` needs. */
  reads: RegExp;
  /** The files that the result of setup depends on. */
  inputs: RegExp;
  /** The dependency folders, in the checkout and in HOME. */
  keeps: { workspace?: RegExp; home?: RegExp };
  /** Where in HOME its tools keep what they downloaded, if they can install from that. */
  downloads?: RegExp;
  /** Gitignore patterns, from a project's folder, of what its tools write there. */
  artifacts: string[];
  /** What its tools need in HOME to work in a sandbox, by path. */
  homeFiles?: Record<string, string>;
  /** Asked of the root, and of each folder with a marker. `manifests` are that folder's. Nothing if it is no project. */
  describe(manifests: Manifests, folder: string, repository: Repository): Description | undefined;
}

/** The whole tree, around the folder that is described. */
export interface Repository extends Manifests {
  /** What its CI runs, as `ciCommandsOf` gives it. A check that is not there could hold a good patch. */
  ci: string;
  /** Those of this ecosystem that have been found so far, from the root down. */
  projects: (Description & { folder: string })[];
}

/** What one folder needs. Its commands run in that folder, and its paths are from there. */
export interface Description {
  /** Such as `pnpm` or `maven`. */
  manager: string;
  /** The file that shows the manager. */
  because: string;
  /** The programs that its setup and checks need. Those in `toolchains/programs.ts` are installed if need be. */
  tools: string[];
  /** What it knows of their versions, beside what the files in `toolchains/version-files.ts` say. */
  versions?: Wish[];
  /** Absent if there is nothing to install. */
  install?: Install;
  /** In the order in which they run. */
  checks: ProjectCheck[];
  /** Whether a folder below is a part of this project, as a workspace's member is. */
  includes?(folder: string): boolean;
  /** Gitignore patterns, beside the ecosystem's. */
  artifacts?: string[];
  /** The variables that its settings name, and without which its tools do not start. */
  variables?: string[];
  /** `inside` is where commands see the project's folder, and HOME. */
  env?(inside: { project: string; home: string }): { env?: Record<string, string>; pathFirst?: string[] };
}

/** What one file says of a program's version. */
export interface Wish {
  program: string;
  /** As people write it, such as `21`, `>=17` or `~> 3.2`. */
  version: string;
  file: string;
  /** It says what the code can run on, so it only narrows a version that another file pins. */
  isLimit?: boolean;
  /** It counts last, and a run does without it if no such version can be had. */
  isPreference?: boolean;
  /** The version is Lathe's own choice, so people are not told that the file asks for it. */
  isUnstated?: boolean;
}

export interface Install {
  commands: string[];
  /** For commands that go on after a failure. This in their output means that a download failed, so only one run gets the result. */
  incompleteWhen?: RegExp;
  /** Files and folders that the result depends on, beside the ecosystem's `inputs`. */
  named?: string[];
  /** The result may hold a version that comes from git's tags. */
  readsTags?: boolean;
  /** Variables that name its result, and so would be wrong after a repository's own setup. */
  env?(home: string): Record<string, string>;
}

export interface ProjectCheck {
  kind: CheckKind;
  /** Tells it from the project's other checks of its kind, and stays the same when its command changes. */
  name?: string;
  run: string;
  /** Any of these in the output means that no test ran, whatever the exit code. */
  emptyWhen?: string[];
  /** What it needs that automatic setup does not give, such as `a browser`. It runs only after a repository's own. */
  needs?: string;
  /** A profile's command that matches runs the same tests, and so takes its place. */
  sameAs?: RegExp;
}
