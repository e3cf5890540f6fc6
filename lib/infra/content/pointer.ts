import { sha256 } from '../../util/digest.ts';

/** Git LFS takes no larger file for a pointer. */
export const MAX_POINTER_BYTES = 1024;

const VERSION = /^version https:\/\/(?:git-lfs|hawser)\.github\.com\/spec\/v1\r?\n/;
const PLAIN = new RegExp(String.raw`${VERSION.source}oid sha256:([0-9a-f]{64})\r?\nsize (\d{1,15})\s*$`);

export interface LfsObject {
  /** The SHA-256 of the content. */
  oid: string;
  size: number;
}

export interface LfsUpload extends LfsObject {
  content: Buffer;
}

export function objectOf(content: Buffer): LfsUpload {
  return { oid: sha256(content), size: content.length, content };
}

export function pointerTo({ oid, size }: LfsObject): string {
  return `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\n`;
}

/** Of one that `pointerTo` writes. */
export function hasSizeOfPointer(bytes: number): boolean {
  const lengthFor = (size: number): number => pointerTo({ oid: '0'.repeat(64), size }).length;
  return bytes >= lengthFor(0) && bytes <= lengthFor(Number.MAX_SAFE_INTEGER);
}

/** Undefined also for one with extensions, whose content only a command could restore. */
export function parsePointer(file: Buffer | undefined): LfsObject | undefined {
  const [, oid, size] = PLAIN.exec(textOf(file)) ?? [];
  return oid ? { oid, size: Number(size) } : undefined;
}

export function isPointer(file: Buffer | undefined): boolean {
  return VERSION.test(textOf(file)) && /^oid sha256:/m.test(textOf(file)) && !isConflictedPointer(file);
}

/** What git leaves when two sides have changed the file. */
export function isConflictedPointer(file: Buffer | undefined): boolean {
  return /^<{7} .*^oid sha256:.*^>{7} /ms.test(textOf(file));
}

function textOf(file: Buffer | undefined): string {
  return file && file.length <= MAX_POINTER_BYTES ? file.toString('latin1') : '';
}

/** Below a git directory. */
export function objectPath(oid: string): string {
  return `lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`;
}
