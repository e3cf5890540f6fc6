import type { Readable } from 'node:stream';
import type { SandboxName } from '../../util/settings/sandbox-names.ts';

/** The folders that one sandboxed command may use. */
export interface Box {
  /** Writable, and the working directory. */
  workspace: string;
  /** Writable, and HOME. */
  home: string;
  /** The mirror's git objects, read-only. */
  objects: string;
}

export interface SandboxCommand {
  box: Box;
  /** A bare program name is looked up on the sandbox's PATH, which has git and node. */
  argv: string[];
  /** All that the command gets, beside the sandbox's own PATH, HOME, TMPDIR and LANG. */
  env?: Record<string, string>;
  /** Folders, as the command sees them, that come first on its PATH. */
  pathFirst?: string[];
  /** Host folders or files of programs that the command needs. They appear read-only, at `Sandbox.locateTool`. */
  tools?: string[];
  /** A stream is read while the command runs, and its end is the end of the input. */
  stdin?: string | Buffer | Readable;
  /** Its stdin and stdout are this process's own, which must be a terminal. It cannot type into that. */
  takesTerminal?: boolean;
  /** The only way out: a host unix socket, offered inside at the URL that `env` is given. */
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

export interface Sandbox {
  readonly kind: SandboxName;
  /** The box's folders as a command inside sees them. */
  locate(box: Box): Box;
  locateTool(hostFolder: string): string;
  /** Gives files that the host wrote to the sandbox's user. Only for folders that no command has used yet. */
  handOver(...folders: string[]): Promise<void>;
  /** Resolves once every process that the command started is gone. */
  run(command: SandboxCommand): Promise<SandboxResult>;
  /** Deletes a folder, whatever a command left in it. */
  remove(folder: string): Promise<void>;
}
