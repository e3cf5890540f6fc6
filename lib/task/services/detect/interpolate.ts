import { parse } from 'dotenv';
import { MAX_VALUE_CHARACTERS } from '../../../domain/policy/variables.ts';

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

/** The variables of a `.env` file, each of which may use those above it. */
export function readEnvFile(text = ''): Map<string, string> {
  const variables = new Map<string, string>();
  const literal = new Set(text.match(/\w+(?=='[^\n]*\$)/g));
  for (const [name, value] of Object.entries(parse(text)))
    variables.set(name, literal.has(name) ? value : interpolate(value, variables));
  return variables;
}
