/** Control, bidirectional and invisible characters, but for line ends, tabs and what holds an emoji together. */
const HIDDEN =
  /((?:(?![\t\n]|\r\n|(?<=\p{Emoji})\uFE0F|(?<=\p{Extended_Pictographic}[\uFE0F\p{Emoji_Modifier}]?)\u200D\p{Extended_Pictographic})[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]){1,64})/u;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colour codes start with one
const COLOUR_CODE = /\u001B\[[0-9;]*[mK]/g;

/** Plain text at the even places, and at the odd ones the names of the hidden characters between. */
export function splitAtHidden(text: string): string[] {
  return text.split(HIDDEN).map((part, index) => (index % 2 === 0 ? part : [...part].map(nameOf).join(' ')));
}

/** For where only a string can go, such as the page's title. */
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
