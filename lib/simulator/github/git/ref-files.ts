// Refs are asked for on most requests. Their files cost no process, and are current whoever wrote last.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** Git may remove a ref, or its empty folder, at any moment. */
function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    return undefined;
  }
}

/** In the form of `packed-refs`. */
function looseRefs(dir: string, folder: string): string[] {
  return (ifPresent(() => readdirSync(join(dir, folder), { withFileTypes: true })) ?? []).flatMap((entry) => {
    const ref = `${folder}/${entry.name}`;
    if (entry.isDirectory()) return looseRefs(dir, ref);
    return ref.endsWith('.lock')
      ? []
      : `${ifPresent(() => readFileSync(join(dir, ref), 'utf8').trim())} ${ref}`;
  });
}

/** Loose refs are read first, as git does, so that one that is being packed is not missed. */
export function readRefs(dir: string): Map<string, string> {
  const loose = looseRefs(dir, 'refs');
  const packed = ifPresent(() => readFileSync(join(dir, 'packed-refs'), 'utf8'));
  const lines = [packed, ...loose].join('\n').matchAll(/^([0-9a-f]{40}) (.+)$/gm);
  const refs = new Map(Array.from(lines, ([, id = '', ref = '']) => [ref, id]));
  return new Map([...refs].sort(([a], [b]) => (a < b ? -1 : 1)));
}
