import { readFileSync } from 'node:fs';
import { shellWord } from '../../domain/messages/text/format.ts';
import { configSection } from './gitmodules.ts';

function script(): string {
  return readFileSync(new URL('./lfs-filter.mjs', import.meta.url), 'utf8');
}

/** Files that were committed in another form than git-lfs would give them. */
export interface OddFiles {
  /** The paths of those that hold content. */
  raw: string[];
  /** The text of unusual pointers, by oid. */
  pointers: Record<string, string>;
}

/** The config and the files of a git directory that converts Git LFS files. `gitDir` is as a command sees it. */
export function lfsFilterFor(
  gitDir: string,
  odd: OddFiles,
): { config: string; files: Record<string, string> } {
  const command = `LFS_GIT_DIR=${shellWord(gitDir)} NODE_OPTIONS= node ${shellWord(`${gitDir}/lfs/filter.mjs`)}`;
  return {
    config: configSection('filter', 'lfs', { process: command, required: 'true' }),
    files: { 'lfs/filter.mjs': script(), 'lfs/odd.json': JSON.stringify(odd) },
  };
}

/** With these variables, git in a sandbox takes a Git LFS file for its pointer, and keeps none of its content. */
export function pointersOnly(): Record<string, string> {
  return {
    LFS_FILTER: script(),
    GIT_CONFIG_COUNT: '2',
    GIT_CONFIG_KEY_0: 'filter.lfs.process',
    GIT_CONFIG_VALUE_0: 'node --input-type=module --eval "$LFS_FILTER"',
    GIT_CONFIG_KEY_1: 'filter.lfs.required',
    GIT_CONFIG_VALUE_1: 'true',
  };
}
