import { z } from 'zod';
import { suggest } from '../../util/suggest.ts';

export const POLICY_PATH = '.github/lathe.yml';
/** Never read as policy. It is looked for so that nobody believes in rules that do not hold. */
export const MISNAMED_POLICY_PATH = '.github/lathe.yaml';

export interface PolicyProblem {
  line: number;
  /** Dotted, such as `approval.two_person`. Empty when the problem is not in one setting. */
  key: string;
  /** Plain text on one line. It may quote the file. */
  message: string;
}

/** The keys that each section takes, by its dotted name. The top level is the section without a name. */
type NamesBySection = Map<string, string[]>;

const SHOWN_CHARACTERS = 60;
const GROUP = 'a group of settings';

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

export function describeProblem({ key, message }: PolicyProblem): string {
  return key ? `${key}: ${message}` : message;
}

/** In the form that editors link to. */
export function problemIn(path: string, problem: PolicyProblem): string {
  return `${path}:${problem.line}: ${describeProblem(problem)}`;
}

export function sizeProblem(maxBytes: number): PolicyProblem {
  return { line: 1, key: '', message: `The file is larger than ${maxBytes / 1024} KB. Shorten it.` };
}

export function characterProblem(text: string): PolicyProblem | undefined {
  const match = /(?![\n\t])[\p{Cc}\u2028\u2029\ufffd]/u.exec(text);
  if (!match) return undefined;
  const message = /[\0\ufffd]/.test(text)
    ? 'The file is not UTF-8: it may be UTF-16, Shift-JIS or a Windows code page. Save it as UTF-8.'
    : `There is a control character (${codePoint(match[0])}) here. Delete it, or type an ordinary line break.`;
  return { line: text.slice(0, match.index).split('\n').length, key: '', message };
}

export function namesBySection(schema: z.ZodType): NamesBySection {
  const sections: NamesBySection = new Map();
  function visit(node: z.core.JSONSchema._JSONSchema | undefined, path: string[]): void {
    if (typeof node !== 'object') return;
    if (node.properties) sections.set(path.join('.'), Object.keys(node.properties));
    for (const [name, inner] of Object.entries(node.properties ?? {})) visit(inner, [...path, name]);
    if (!Array.isArray(node.items)) visit(node.items, path);
  }
  visit(z.toJSONSchema(schema, { io: 'input' }), []);
  return sections;
}

/** A schema's error says what is wanted, and follows "must be". A custom one follows the value that it is about. */
export function problemsOf(
  issue: z.core.$ZodIssue,
  lineOf: (path: PropertyKey[]) => number,
  sections: NamesBySection,
): PolicyProblem[] {
  const dotted = (path: PropertyKey[]): string => path.filter((step) => typeof step === 'string').join('.');
  const at = (path: PropertyKey[], message: string): PolicyProblem => ({
    line: lineOf(path),
    key: shown(dotted(path)),
    message,
  });
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((name) =>
      at([...issue.path, name], unknownKey(name, dotted(issue.path), sections)),
    );
  }
  if (issue.code === 'custom') return [at(issue.path, `${describe(issue.input)} ${issue.message}`)];
  if (issue.input === undefined) return [at(issue.path, `This is missing. It must be ${issue.message}.`)];
  const subject = issue.path.length > 0 ? 'This must be' : 'The file must hold';
  return [at(issue.path, `${subject} ${issue.message}, not ${describe(issue.input)}.${hintFor(issue)}`)];
}

function unknownKey(name: string, section: string, sections: NamesBySection): string {
  const typed = name.toLowerCase().replace(/[- ]/g, '_');
  const siblings = sections.get(section) ?? [];
  const [home] = [...sections].find(([, names]) => names.includes(typed)) ?? [];
  if (home !== undefined && !siblings.includes(typed)) {
    return home ? `This belongs under “${home}:”, indented.` : 'This belongs at the top level, not indented.';
  }
  const meant = suggest(typed, siblings);
  const advice = meant ? `Did you mean ${meant}?` : `The settings here are ${siblings.join(', ')}.`;
  return `There is no such setting. ${advice}`;
}

function describe(value: unknown): string {
  if (value === null || value === undefined || value === '') return 'empty';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : GROUP;
  return typeof value === 'string' ? `"${shown(value)}"` : String(value);
}

function hintFor(issue: z.core.$ZodIssue): string {
  const { input } = issue;
  if (issue.code === 'invalid_value' && typeof input === 'string') {
    const words = issue.values.filter((value) => typeof value === 'string');
    const meant = suggest(input.toLowerCase(), words);
    return meant ? ` Did you mean ${meant}?` : '';
  }
  if (issue.code !== 'invalid_type') return '';
  if (issue.expected === 'string' && ['number', 'boolean'].includes(typeof input))
    return ' Put it in quotes.';
  if (issue.expected === 'string' && describe(input) === GROUP)
    return ' If it has a colon, put it in quotes.';
  if (typeof input !== 'string') return '';
  if (issue.expected === 'object') return /:\S/.test(input) ? ' Put a space after the colon.' : '';
  const isQuotedLiteral = issue.expected !== 'array' && /^(true|false|[\d.]+)$/.test(input);
  return isQuotedLiteral ? ' Write it without quotes.' : '';
}
