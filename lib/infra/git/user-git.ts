import type { Environment } from '../../util/settings/settings.ts';
import { GitError, noAsUndefined } from './git.ts';
import { spawnGit } from './process.ts';

/** Git as the user has set it up, with their identity, credentials and hooks. Never for an agent's folder. */
export interface UserGit {
  cwd: string;
  env: Environment;
}

interface UserGitOptions {
  /** For this call, as `-c` would set them. */
  config?: string[];
  /** For this call, such as another index. */
  variables?: Record<string, string>;
  input?: string;
  /** It may then ask for a passphrase, and Ctrl-C ends it. */
  reachesRemote?: boolean;
}

/** A hook that runs Lathe has these set, and they would overrule the folder. */
const PLACES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX|NAMESPACE)$/;

export async function userGit(
  { cwd, env }: UserGit,
  args: string[],
  { config = [], variables, input = '', reachesRemote = false }: UserGitOptions = {},
): Promise<string> {
  const kept = Object.entries(env).filter(([name]) => !PLACES.test(name));
  const settings = config.flatMap((setting) => ['-c', setting]);
  const { stdout, failure, exitCode } = await spawnGit([...settings, ...args], input, {
    cwd,
    // Lathe reads some of git's messages.
    env: { ...Object.fromEntries(kept), ...variables, LANGUAGE: 'en', GIT_TERMINAL_PROMPT: '0' },
    detached: !reachesRemote,
  });
  if (!failure) return stdout.toString().replace(/\r?\n$/, '');
  const command = args.find((arg) => !arg.startsWith('-'));
  throw new GitError(`git ${command} failed: ${failure}`, exitCode, stdout);
}

/** For the commands that answer "no" with exit code 1. */
export function userGitOrNo(place: UserGit, args: string[]): Promise<string | undefined> {
  return userGit(place, args).catch(noAsUndefined);
}
