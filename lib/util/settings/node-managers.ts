export type NodeManager = 'npm' | 'pnpm' | 'yarn';

/** With no `packageManager`, the first of these that exists decides. */
const SIGNS: [file: string, manager: NodeManager][] = [
  ['pnpm-lock.yaml', 'pnpm'],
  ['yarn.lock', 'yarn'],
  ['package-lock.json', 'npm'],
  ['npm-shrinkwrap.json', 'npm'],
  ['pnpm-workspace.yaml', 'pnpm'],
  ['.yarnrc.yml', 'yarn'],
];

/** Setup and verification must agree on this. `declared` is the root's `packageManager`. */
export function nodeManagerOf(declared: string, hasFile: (path: string) => boolean): NodeManager {
  const named = SIGNS.find(([, manager]) => declared.startsWith(`${manager}@`));
  return (named ?? SIGNS.find(([file]) => hasFile(file)))?.[1] ?? 'npm';
}
