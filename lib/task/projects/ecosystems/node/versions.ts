import { posix } from 'node:path';
import { ciFilesOf } from '../../ci-commands.ts';
import type { Repository, Wish } from '../../ecosystem.ts';

const CI_NODE = /^[ \t-]*node(?:js|[-_]versions?)?:(.*(?:\r?\n[ \t]*- ["']?v?[\d.x]+["']?)*)/gm;
const MAJOR = /(?<=^|[\s"'[,v])\d{1,2}\b/g;

/** `engines` is for a package's users. Its development tools may need a later Node, which only CI shows. */
export function nodeInCi(repository: Repository, folder: string): Wish[] {
  const found = ciFilesOf(repository)
    .filter(([, text]) => text.includes(folder))
    .flatMap(([path, text]) =>
      [...text.matchAll(CI_NODE)]
        .flatMap(([, value = '']) => value.replace(/#.*/g, '').match(MAJOR) ?? [])
        .map((major) => ({ major: Number(major), path })),
    );
  const [oldest] = found.toSorted((a, b) => a.major - b.major);
  if (!oldest) return [];
  const file = posix.relative(`/${folder}`, `/${oldest.path}`);
  return [{ program: 'node', version: `>=${oldest.major}`, file, isLimit: true, isPreference: true }];
}
