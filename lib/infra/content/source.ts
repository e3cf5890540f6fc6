import type { Lack } from '../../domain/outcome/missing-content.ts';
import type { GitDir } from '../git/git.ts';
import type { PushResult } from '../git/remote.ts';
import type { LfsObject, LfsUpload } from './pointer.ts';

/** What a worker or the local CLI can reach of a repository's submodules and Git LFS objects. */
export interface ContentSource {
  /** The repository's own, which a submodule's relative URL starts from. */
  url: string;
  lfs: LfsStorage;
  /** The spelling by which a repository's URL is compared and fetched. */
  canonical(url: string): string;
  /** The places to try in turn, while each denies access. It throws `Unavailable` to say why there is no more. */
  originsOf(link: SubmoduleLink): AsyncIterable<Origin>;
}

/** A submodule, as a commit that nobody need trust describes it. */
export interface SubmoduleLink {
  /** Canonical, and not relative. */
  url: string;
  commit: string;
  /** From the root of the outermost checkout. */
  path: string;
  /** Of the submodules that hold it, and its own. */
  names: string[];
  /** Whether the default branch names its URL too. */
  isTrusted(): Promise<boolean>;
}

/** One way to a submodule's repository. */
export interface Origin {
  /** What one origin gave is never taken from the cache for another. */
  key: string;
  lfs: LfsStorage;
  /** Without its history, into an empty repository. */
  fetch(into: GitDir, commit: string, signal: AbortSignal): Promise<void>;
}

export type LfsDownload = () => Promise<AsyncIterable<Uint8Array>>;

/** Where one repository's Git LFS objects are kept. */
export interface LfsStorage {
  /** The repository's, if the objects are on its server. */
  url?: string;
  /** By oid, for at most `BATCH_SIZE` objects. One that it does not have is left out. */
  locate(objects: LfsObject[], signal: AbortSignal): Promise<Map<string, LfsDownload>>;
  /** Safe to repeat. It throws where trying again may help. */
  store(objects: LfsUpload[]): Promise<PushResult>;
}

/** GitHub takes no more objects in one request. */
export const BATCH_SIZE = 100;

/** Content cannot be had, and the run goes on without it. */
export class Unavailable extends Error {
  override name = 'Unavailable';
  readonly lack: Lack;

  constructor(because: Lack['because'], status?: number) {
    super(status ? `${because} (HTTP ${status})` : because);
    this.lack = { because, status };
  }
}
