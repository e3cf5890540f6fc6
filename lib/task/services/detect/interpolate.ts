import { parse } from 'dotenv';
import { MAX_VALUE_CHARACTERS } from '../../../domain/policy/variables.ts';

const MAX_FILE_CHARACTERS = 65_536;
const REFERENCE = /\$(?:\$|([A-Za-z_]\w*)|\{(\w+)(?:(:?[-+?])((?:[^{}]|\{[^{}]*\})*))?\})/g;

/** Fills in `$NAME`, `${NAME:-default}` and their like, as compose does. A name that is not set is empty. */
export function interpolate(text: string, variables: Map<string, string>): string {
  if (text.length > MAX_VALUE_CHARACTERS) return '';
  const filled = text.replace(REFERENCE, (_, bare?: string, braced?: string, sign = '', word = '') => {
    const name = bare ?? braced;
    if (name === undefined) return '$';
    const value = variables.get(name);
    const isSet = sign.startsWith(':') ? Boolean(value) : value !== undefined;
    if (sign.endsWith('+')) return isSet ? interpolate(word, variables) : '';
    return sign.endsWith('-') && !isSet ? interpolate(word, variables) : (value ?? '');
  });
  return filled.length > MAX_VALUE_CHARACTERS ? '' : filled;
}

/** Reads each of a tree's `.env` files once. A developer copies the example to the file that git ignores. */
export function envFileReader(texts: Map<string, string>): (path: string) => Map<string, string> {
  const known = new Map<string, Map<string, string>>();
  return (path) => {
    const text = ['', '.example', '.sample'].map((end) => texts.get(path + end)).find(Boolean) ?? '';
    const variables = known.get(path) ?? variablesIn(text);
    known.set(path, variables);
    return variables;
  };
}

/** Each may use those above it. Line by line, since the parser is slow on a long text with no variable. */
function variablesIn(text: string): Map<string, string> {
  const variables = new Map<string, string>();
  const lines = text.slice(0, MAX_FILE_CHARACTERS).split(/[\r\n]/);
  for (const line of lines.filter(({ length }) => length <= MAX_VALUE_CHARACTERS)) {
    const isLiteral = /^[^=]*= *'/.test(line);
    for (const [name, value] of Object.entries(parse(line)))
      variables.set(name, isLiteral ? value : interpolate(value, variables));
  }
  return variables;
}
