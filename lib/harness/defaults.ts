import { readFile } from 'node:fs/promises';
import { packagePath } from '../config/package.ts';
import { file, type TreeEdit } from '../git/trees.ts';

export const TASK_HARNESS = '.lathe/harness/task';

export function defaultInstructions(): Promise<Buffer> {
  return readFile(packagePath('harness', 'task', 'instructions.md'));
}

/** What a new control branch starts with. */
export async function defaultControlFiles(): Promise<TreeEdit[]> {
  return [
    file('README.md', await readFile(packagePath('harness', 'README.md'))),
    file('.lathe/config.json', await readFile(packagePath('harness', 'config.json'))),
    file(`${TASK_HARNESS}/instructions.md`, await defaultInstructions()),
  ];
}
