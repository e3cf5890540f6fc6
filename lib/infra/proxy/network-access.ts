import type { BlockedHost } from '../../domain/outcome/blocked-host.ts';

/** Where one sandboxed command may connect to, and who is told. */
export interface NetworkAccess {
  /** Entries as in `network.allow`, or any public address. */
  allow: string[] | 'public';
  /** The host in the form of an entry. */
  onReached?(host: string): void;
  onBlocked(blocked: BlockedHost): void;
}
