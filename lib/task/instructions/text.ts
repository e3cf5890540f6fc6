import { isUtf8 } from 'node:buffer';
import type { Cause } from '../../domain/outcome/unread-instruction.ts';

export const MAX_FILE_BYTES: number = 1024 * 1024;

const UTF_16: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' };

/** With both, the text is usable, though not whole. */
export interface Decoded {
  text?: string;
  problem?: Cause;
}

/** A file as an editor would show it. */
export function decode(content: Buffer): Decoded {
  if (content.length > MAX_FILE_BYTES) return { problem: 'too-large' };
  const encoding = UTF_16[content.toString('hex', 0, 2)];
  const text = new TextDecoder(encoding).decode(content);
  if (text.startsWith('\0GITCRYPT')) return { problem: 'encrypted' };
  if (text.includes('\0')) return { problem: 'binary' };
  if (text.startsWith('version https://git-lfs.github.com/spec/')) return { problem: 'lfs' };
  return encoding || isUtf8(content) ? { text } : { text, problem: 'not-utf-8' };
}

export function withPlainLineEnds(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}
