export const POLICY_PATH = '.github/lathe.yml';
/** Never read as policy. It is looked for so that nobody believes in rules that do not hold. */
export const MISNAMED_POLICY_PATH = '.github/lathe.yaml';

export interface PolicyFault {
  line: number;
  /** Dotted, such as `approval.two_person`. Empty when the fault is not in one setting. */
  key: string;
  /** Plain text on one line. It may quote the file. */
  message: string;
}

const SHOWN_CHARACTERS = 60;

/** The file's own text, short, and with nothing in it that a terminal would act on or hide. */
export function shown(text: string): string {
  const characters = [...text];
  const start = characters.slice(0, SHOWN_CHARACTERS).join('');
  const visible = start.replace(/(?! )[\p{C}\p{Z}]/gu, (unseen) => `<${codePoint(unseen)}>`);
  return characters.length > SHOWN_CHARACTERS ? `${visible}…` : visible;
}

export function codePoint(character: string): string {
  return `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`;
}

export function describeFault({ key, message }: PolicyFault): string {
  return key ? `${key}: ${message}` : message;
}
