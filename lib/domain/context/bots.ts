/** Copilot's reviews come under the first name, and its inline comments under the second. */
const ALIASES = new Map([['copilot-pull-request-reviewer', 'copilot']]);

/** As GitHub's pages, its API and `gh` each write a bot's name. */
export const BOT_NAME: RegExp = /^\s*@?(?:app\/)?[\w-]+(?:\[[Bb][Oo][Tt]\])?\s*$/;

/** Only for an account that GitHub says is a bot's: a person can hold the same name. */
export function isListedBot(login: string, listed: string[]): boolean {
  return listed.some((name) => bareName(name) === bareName(login));
}

function bareName(name: string): string {
  const bare = name
    .trim()
    .toLowerCase()
    .replace(/^@?(?:app\/)?|\[bot\]$/g, '');
  return ALIASES.get(bare) ?? bare;
}
