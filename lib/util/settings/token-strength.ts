const FEWEST = { characters: 20, kinds: 8 };

export const GUESSABLE = {
  apiToken:
    'LATHE_API_TOKEN is short or simple enough to be guessed by someone with many addresses, whom no limit stops.',
  webhookSecret:
    'WEBHOOK_SECRET is short or simple enough to be guessed by someone with many addresses, and whoever has it can pose as any user of GitHub.',
};

/** For the secrets that a person may choose. Those that Lathe or GitHub makes are long and random. */
export function isGuessable(secret: string): boolean {
  return secret.length < FEWEST.characters || new Set(secret).size < FEWEST.kinds;
}
