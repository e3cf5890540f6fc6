import type { Manifests } from './manifests.ts';

export const CI_FILE = /^(\.github\/workflows\/[^/]+|\.gitlab-ci|\.circleci\/config|\.travis)\.ya?ml$/;

/** The lines of the CI files that bear on a folder, without comments and titles. It goes by their text alone. */
export function ciLinesOf({ texts }: Manifests, folder: string): string[] {
  return [...texts]
    .filter(([path, text]) => CI_FILE.test(path) && text.includes(folder))
    .flatMap(([, text]) => text.replace(/\\\r?\n/g, ' ').split('\n'))
    .map((line) => line.replace(/(^|\s)#.*/, '').trim())
    .filter((line) => line && !/^(- )?name:/.test(line));
}

/** The words that CI passes to a program, in all its calls. */
export function argumentsIn(lines: string[], program: RegExp): string[] {
  return lines
    .flatMap((line) => line.split(/[;&|]/))
    .flatMap((command) => {
      const words = command.split(/[\s"']+/);
      const at = words.findIndex((word) => program.test(word));
      return at < 0 ? [] : words.slice(at + 1);
    });
}
