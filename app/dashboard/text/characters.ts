/** Control, bidirectional and invisible characters, except line ends, tabs and the joiners in an emoji. */
const HIDDEN =
  /((?:(?![\t\n]|\r\n|(?<=\p{Emoji})\uFE0F|(?<=\p{Extended_Pictographic}[\uFE0F\p{Emoji_Modifier}]?)\u200D\p{Extended_Pictographic})[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]){1,64})/u;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes start with one
const COLOUR_CODE = /\u001B\[[0-9;]*[mK]/g;

/** Splits a text into plain parts (at even indexes) and the names of hidden characters (at odd ones). */
export function splitAtHidden(text: string): string[] {
  return text.split(HIDDEN).map((part, index) => (index % 2 === 0 ? part : [...part].map(nameOf).join(' ')));
}

/** Replaces hidden characters with their names, for places that take only a string, such as the title. */
export function spelledOut(text: string): string {
  return splitAtHidden(text)
    .map((part, index) => (index % 2 === 0 ? part : `[${part}]`))
    .join('');
}

export function withoutColours(output: string): string {
  return output.replace(COLOUR_CODE, '');
}

function nameOf(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
}
