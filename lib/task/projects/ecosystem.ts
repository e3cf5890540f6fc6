import type { SandboxPaths } from '../../infra/sandbox/sandbox.ts';

/** What is known of a commit without running any of it. */
export interface Manifests {
  /** Of every tracked file. */
  paths: Set<string>;
  /** The files that an ecosystem `reads`, by path. */
  texts: Map<string, string>;
}

export interface Install {
  commands: string[];
  /** What the sandbox must have. */
  tools: string[];
  /** Files and folders that the result depends on, beside the ecosystem's `inputs`. */
  named?: string[];
  /** The result may hold a version that comes from git's tags. */
  readsTags?: boolean;
}

/** All that `auto` knows of one language. */
export interface Ecosystem {
  /** A file at the root that shows the language. */
  marker: RegExp;
  /** The files whose text `install` needs. */
  reads: RegExp;
  /** The files that the result depends on. */
  inputs: RegExp;
  /** The dependency folders, in the checkout and in HOME. */
  keeps: { workspace?: RegExp; home: RegExp };
  /** Where in HOME its tools keep what they downloaded, if they can install from that. */
  downloads?: RegExp;
  /** Gitignore patterns of what its tools write into a checkout. */
  artifacts: string[];
  /** Nothing, if there is nothing to install. */
  install(manifests: Manifests): Install | undefined;
  /** The variables that its settings name, and without which its tools do not start. */
  variables?(manifests: Manifests): string[];
  env?(manifests: Manifests, inside: SandboxPaths): Record<string, string>;
}

export function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** The words of a shell line or a requirements file that could be paths. */
export function wordsOf(text: string): string[] {
  return text.split(/[\s"'`=;&|<>()[\]]+/).filter(Boolean);
}

/** A manifest that cannot be read gives nothing. Its own tool says best what is wrong with it. */
export function parsed(parse: (text: string) => unknown, text = ''): unknown {
  try {
    return parse(text.replace(/^\uFEFF/, ''));
  } catch {
    return undefined;
  }
}
