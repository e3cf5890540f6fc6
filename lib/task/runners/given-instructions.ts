/** In the sandbox's home. */
export const INSTRUCTIONS_FOLDER = '.lathe';
/** Claude Code takes that folder for a plugin, and puts this before the names of its skills and subagents. */
export const PLUGIN_NAME = 'project';

/**
 * What an agent is to know beside its prompt. A runner hands this to its CLI, and keeps that from loading anything
 * from the workspace, where a link or an import may lead to a pull request's words.
 */
export interface GivenInstructions {
  text: string;
  /** For a CLI that does not list the skills in `files` by itself. */
  skillList: string;
  /** By path in `INSTRUCTIONS_FOLDER`. */
  files: Record<string, string>;
}

export const NONE_GIVEN: GivenInstructions = { text: '', skillList: '', files: {} };

/** Files of that folder, by path in the home. */
export function inHome(files: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(files).map(([path, text]) => [`${INSTRUCTIONS_FOLDER}/${path}`, text]),
  );
}
