import type { Description } from '../../ecosystem.ts';

/** The first project's, and the one for a repository's own commands. */
export const MAIN_VENV = '.venv';

/** One project's virtual environment. It is in HOME, where neither git nor another tool comes across it. */
export interface Venv {
  inHome: string;
  /** As a word of a shell line. */
  path: string;
  /** What a line needs before it, so that it also works where the first project's venv is on PATH, as for the agent. */
  prefix: string;
  env: NonNullable<Description['env']>;
}

/** `needsSource` is for code in src/ that is not installed. */
export function venvOf(
  folder: string,
  { isFirst, needsSource }: { isFirst: boolean; needsSource: boolean },
): Venv {
  const inHome = isFirst ? MAIN_VENV : `.venvs/${folder.split('/').map(encodeURIComponent).join('+')}`;
  return {
    inHome,
    path: `"$HOME/${inHome}"`,
    prefix: isFirst
      ? ''
      : `export PATH="$HOME/${inHome}/bin:$PATH" PYTHONPATH=${needsSource ? 'src' : ''} && `,
    env: ({ project, home }) => ({
      // The second is where uv and Poetry put one, in a repository's own setup.
      pathFirst: [`${home}/${inHome}/bin`, `${project}/.venv/bin`],
      ...(isFirst && needsSource && { env: { PYTHONPATH: `${project}/src` } }),
    }),
  };
}
