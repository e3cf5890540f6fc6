import type { Readable } from 'node:stream';
import type { SandboxName } from '../../util/settings/sandbox-names.ts';
import type { GitPath } from '../git/paths.ts';
import type { GitDirSpec } from './git-dir.ts';

interface SandboxTraits {
  /** For records and reports. Code asks for a capability. */
  readonly kind: SandboxName;
  /** Commands reach nothing of Lathe's or of another sandbox: no file, port or process. */
  readonly isIsolated: boolean;
}

/** One way of running untrusted commands. `test/sandbox/contract.test.ts` holds what it must do. */
export interface SandboxProvider extends SandboxTraits {
  /**
   * The handle of a sandbox, whether or not that exists yet. Its `id` is a folder on this machine, in which the
   * provider keeps the files, or what it needs to find them. So a later process can reattach to a sandbox, and
   * renaming the folder takes it from its holder. `visibleAt` asks for the checkout where a person can open it.
   */
  open(id: string, visibleAt?: string): Sandbox;
}

/** A workspace and a home that last from one command to the next. Only a command can read what is in them. */
export interface Sandbox extends SandboxTraits {
  readonly id: string;
  /** As a command sees them. The workspace is its working directory. */
  readonly paths: SandboxPaths;
  /** Where a command finds one of its `tools`. */
  toolPath(hostPath: string): string;
  /** It must not exist yet. Without a seed, it is empty. Runs no code of the repository's. */
  create(seed?: Seed): Promise<void>;
  exists(): Promise<boolean>;
  /** Not while a command runs. What stands in a file's way is removed, so a link is never followed. */
  writeFiles(place: Place, files: Files): Promise<void>;
  /** Of those paths in the workspace that are files or links. No link is followed. */
  sizesOf(paths: GitPath[]): Promise<Map<GitPath, number>>;
  /**
   * Moves a folder that lies directly in the home to a new path on this machine, so that other sandboxes can have it
   * among their `tools`. Nothing in it is followed or run, or keeps a special right. False if it is no real folder.
   */
  takeTool(name: string, hostPath: string): Promise<boolean>;
  /** Resolves once every process that the command started is gone. */
  run(command: SandboxCommand): Promise<SandboxResult>;
  /** The same workspace with a new home, whose `git` folder is a git directory that no earlier command has seen. */
  withNewHome(gitDir: GitDirSpec): Promise<Pick<Sandbox, 'run'>>;
  /** Deletes it and its folder, whatever a command left there. Harmless if there is none. */
  dispose(): Promise<void>;
  /** Only where no two sandboxes have the same `paths`: puts a new one in this one's place while `work` runs. */
  withStandIn?<T>(work: (standIn: Sandbox) => Promise<T>): Promise<T>;
  /** Only if `visibleAt` was granted: disposes of all but the checkout. With its seed, makes that safe to enter. */
  leaveCheckout?(seed?: Seed): Promise<void>;
}

export type Place = 'workspace' | 'home';
export type SandboxPaths = Record<Place, string>;
/** Contents by relative path. */
export type Files = Record<string, string | Buffer>;

/** The checkout that a sandbox starts with. */
export interface Seed extends GitDirSpec {
  /** The commit's tree with more files, which are left untracked. */
  withUntracked?: string;
}

/** What a command finds around it. */
export interface CommandEnv {
  /** All that the command gets, beside the sandbox's own PATH, HOME, TMPDIR and LANG. */
  env: Record<string, string>;
  /** Folders, as the command sees them, that come first on its PATH. */
  pathFirst: string[];
  /** Host folders or files of programs that the command needs. They appear read-only, at `Sandbox.toolPath`. */
  tools?: string[];
  /** A shell script that runs in the command's place, and is given it as "$@". */
  wrapper?: string;
  /** More names for the loopback address, where the sandbox has a network of its own. */
  loopbackNames?: string[];
}

export interface SandboxCommand extends Partial<CommandEnv> {
  /** A bare program name is looked up on the sandbox's PATH, which has git and node. */
  argv: string[];
  /** A stream is read while the command runs, and its end is the end of the input. */
  stdin?: string | Buffer | Readable;
  /** Its stdin and stdout are this process's own, which must be a terminal. It cannot type into that. */
  takesTerminal?: boolean;
  /** The only way out: the proxy's unix socket on this machine, offered inside at the URL that `env` is given. */
  relay?: { socketPath: string; env(url: string): Record<string, string> };
  timeoutMs: number;
  /** More output than this, on stdout and to `onErrorBytes` together, stops the command. */
  maxOutputBytes: number;
  signal?: AbortSignal;
  /** A line of more than two million characters is passed over. */
  onLine?(line: string): void;
  /** Takes stdout as it comes, in place of the result. */
  onBytes?(chunk: Buffer): void;
  /** Takes stderr as it comes. The result still has its end. */
  onErrorBytes?(chunk: Buffer): void;
  /** Asked after each chunk. No more is read until it resolves, so a slow reader slows the command. */
  whenReady?(): Promise<void>;
}

export type SandboxLimit = 'time' | 'memory' | 'processes' | 'file-size' | 'output';

export type SandboxEnding =
  { kind: 'exited'; code: number } | { kind: 'limit-hit'; limit: SandboxLimit } | { kind: 'aborted' };

export interface SandboxResult {
  ending: SandboxEnding;
  stdout: Buffer;
  /** The end of it, if it was long. */
  stderr: string;
}
