/** All that Lathe knows of one program that a project can need. */
export interface Program {
  /** What `tools`, `.tool-versions` and `mise.toml` call it. The first is the name that people are shown. */
  names: [string, ...string[]];
  /** A shell line that fails unless the program works. The first number that it prints is the version. */
  probe: string;
  /** Tried in this order. */
  sources: Source[];
  /** How many of a version's numbers name its release line: 1 for Node's 22, 2 for Python's 3.12. */
  lineDigits: 1 | 2;
  /** The lines to install, best first, where a project allows several. Without any, the newest is. */
  usual?: string[];
  /** Words that stand for a range, such as `lts/jod`. */
  words?: Record<string, string>;
  /** The program that it runs on, in the project's version. */
  runsOn?: string;
  /** The versions of `runsOn` that it needs from a major version on, the latest first. */
  needs?: [from: number, range: string][];
  /** An installed `runsOn` has its own copy of it. */
  isBundled?: boolean;
  /** Programs that it often calls. A project gets them too, if they can be had. */
  calls?: string[];
  /** What will do where it cannot be had. */
  orElse?: Program;
  /** For an installed one: what conda's activation would set. */
  env?(facts: Activation): Record<string, string>;
}

/** The paths are as commands see them. */
interface Activation {
  prefix: string;
  home: string;
  version: string;
  /** The variables that the command has anyway. */
  given: Record<string, string>;
}

export type Source = CondaSource | NpmSource;

interface Published {
  /** The versions that its makers publish under this name. Any others there are passed over. */
  within?: string;
}

export interface CondaSource extends Published {
  from: 'conda-forge';
  /** The one whose version is the program's. */
  package: string;
  /** More packages, in whichever versions go with it. */
  with?: string[];
  /** Leaves out its dependencies, for a package that needs only what it `runsOn`. */
  isAlone?: boolean;
  /** The only programs to put on PATH, where its dependencies would hide the project's own. */
  commands?: string[];
}

export interface NpmSource extends Published {
  from: 'npm';
  package: string;
  /** Commands that the package does not declare, each with its file there. */
  links?: Record<string, string>;
}
