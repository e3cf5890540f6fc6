import { posix } from 'node:path';
import { type Manifests, wordsOf } from '../../manifests.ts';
import { FOR_TESTS } from './pyproject.ts';

const MAIN = /^requirements(\/(base|common|main))?\.txt$/;
const FOR_TESTING = new RegExp(
  String.raw`^(requirements[._/-](${FOR_TESTS})|(${FOR_TESTS})[_/-]requirements|requirements/local)\.txt$`,
);
const ANY = /^requirements[^/]*\.txt$/;
const INCLUDE = /^(?:-r|--requirement)[ =]*(\S+)/;

/** Files for the docs or for a GPU may conflict with the usual ones, so they count only when alone. */
export function requirementFiles(manifests: Manifests): string[] {
  const named = (pattern: RegExp): string[] =>
    [...manifests.texts.keys()].filter((path) => pattern.test(path));
  const usual = [...named(MAIN), ...named(FOR_TESTING)];
  return (usual.length > 0 ? usual : named(ANY)).filter((path) => linesOf(manifests, path).length > 0);
}

export function isFileForTests(path: string): boolean {
  return FOR_TESTING.test(path);
}

/** With those of the files that they include. */
export function linesIn(manifests: Manifests, files: string[]): string[] {
  const reached = new Set(files);
  for (const path of reached) {
    for (const line of linesOf(manifests, path)) {
      const [, included] = INCLUDE.exec(line) ?? [];
      if (included) reached.add(posix.join(posix.dirname(path), included));
    }
  }
  return [...reached].flatMap((path) => linesOf(manifests, path));
}

/** Other requirements files, and local packages that are installed as copies. */
export function pathsNamedIn(manifests: Manifests): string[] {
  return [...manifests.texts.keys()]
    .filter((path) => /requirements[^/]*(\/[^/]+)?\.txt$/.test(path))
    .flatMap((path) =>
      linesOf(manifests, path)
        .filter((line) => !/^(-e|--editable)/.test(line))
        .flatMap(wordsOf)
        .filter((word) => /^\.|\/|\.(txt|in|whl|gz|zip)$/.test(word))
        .flatMap((word) => [word, posix.join(posix.dirname(path), word)]),
    );
}

function linesOf({ texts }: Manifests, path: string): string[] {
  return (texts.get(path) ?? '').split('\n').flatMap((line) => line.replace(/(^|\s)#.*/, '').trim() || []);
}
