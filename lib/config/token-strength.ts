const FEWEST = { characters: 20, kinds: 8 };

/** For the one token that a person chooses. All that Lathe makes itself have 192 random bits or more. */
export function isGuessable(token: string): boolean {
  return token.length < FEWEST.characters || new Set(token).size < FEWEST.kinds;
}
