import type { z } from 'zod';
import { suggest } from '../commands/suggest.ts';
import type { RunnerName } from '../config/runner-names.ts';
import type { Policy } from './policy.ts';
import { codePoint, type PolicyFault, shown } from './policy-fault.ts';
import { PolicyFile } from './policy-schema.ts';
import { type PolicyYaml, readYaml } from './policy-yaml.ts';

export const MAX_POLICY_BYTES = 32 * 1024;

export type ParsedPolicy = { policy: Policy } | { faults: PolicyFault[] };

/** The whole policy that a file gives, or its faults in the order of their lines. */
export function parsePolicy(bytes: Uint8Array, operatorsRunner: RunnerName): ParsedPolicy {
  if (bytes.length > MAX_POLICY_BYTES) {
    const message = `The file is larger than ${MAX_POLICY_BYTES / 1024} KB. Shorten it.`;
    return { faults: [{ line: 1, key: '', message }] };
  }
  // The parser would let a comment run on past a lone CR, and swallow the settings after it.
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
  const unreadable = characterFault(text);
  if (unreadable) return { faults: [unreadable] };
  const yaml = readYaml(text);
  if ('faults' in yaml) return yaml;

  const { data, error } = PolicyFile.safeParse(yaml.value, { reportInput: true });
  if (error) {
    return { faults: error.issues.flatMap((issue) => faultsOf(issue, yaml)).sort((a, b) => a.line - b.line) };
  }
  // A name copied on a Mac has its accents as separate characters, where git has them composed.
  const paths = new Set(data.protected_paths.flatMap((path) => [path, path.normalize('NFC')]));
  return { policy: { ...data, runner: data.runner ?? operatorsRunner, protected_paths: [...paths] } };
}

function characterFault(text: string): PolicyFault | undefined {
  const match = /(?![\n\t])[\p{Cc}\u2028\u2029\ufffd]/u.exec(text);
  if (!match) return undefined;
  const message = /[\0\ufffd]/.test(text)
    ? 'The file is not UTF-8: it may be UTF-16, Shift-JIS or a Windows code page. Save it as UTF-8.'
    : `There is a control character (${codePoint(match[0])}) here. Delete it, or type an ordinary line break.`;
  return { line: text.slice(0, match.index).split('\n').length, key: '', message };
}

function faultsOf(issue: z.core.$ZodIssue, { lineOf }: PolicyYaml): PolicyFault[] {
  const at = (path: PropertyKey[], message: string): PolicyFault => ({
    line: lineOf(path),
    key: shown(path.filter((step) => typeof step === 'string').join('.')),
    message,
  });
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((name) => at([...issue.path, name], unknownKey(name, issue.path.join('.'))));
  }
  if (issue.code === 'custom') return [at(issue.path, `${describe(issue.input)} ${issue.message}`)];
  const subject = issue.path.length > 0 ? 'This must be' : 'The file must hold';
  return [at(issue.path, `${subject} ${issue.message}, not ${describe(issue.input)}.${hintFor(issue)}`)];
}

function unknownKey(name: string, section: string): string {
  const typed = name.toLowerCase().replace(/[- ]/g, '_');
  const sections = namesBySection();
  const siblings = sections.get(section) ?? [];
  const [home] = [...sections].find(([, names]) => names.includes(typed)) ?? [];
  if (home !== undefined && !siblings.includes(typed)) {
    return home ? `This belongs under “${home}:”, indented.` : 'This belongs at the top level, not indented.';
  }
  const meant = suggest(typed, siblings);
  const advice = meant ? `Did you mean ${meant}?` : `The settings here are ${siblings.join(', ')}.`;
  return `There is no such setting. ${advice}`;
}

/** The top level is the section without a name. */
function namesBySection(): Map<string, string[]> {
  const filled = PolicyFile.parse({});
  const sections = Object.entries(filled)
    .filter(([, value]) => typeof value === 'object' && !Array.isArray(value))
    .map(([name, value]): [string, string[]] => [name, Object.keys(value)]);
  return new Map([['', ['runner', 'model', ...Object.keys(filled)]], ...sections]);
}

function describe(value: unknown): string {
  if (value === null || value === undefined || value === '') return 'empty';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a group of settings';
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
  if (typeof input !== 'string') return '';
  if (issue.expected === 'object') return /:\S/.test(input) ? ' Put a space after the colon.' : '';
  const isQuotedLiteral = issue.expected !== 'array' && /^(true|false|[\d.]+)$/.test(input);
  return isQuotedLiteral ? ' Write it without quotes.' : '';
}
