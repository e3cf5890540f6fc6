import { CST, Lexer, Parser, parse, type SchemaOptions } from 'yaml';

/** Values, signs, escapes and line ends. A list of 2,000 paths has this many. */
const MAX_PARTS = 6000;
const MAX_DEPTH = 32;
const MAX_ALIASES = 120;
const MAX_CHARACTERS = 65_536;

const FREE = new Set(['space', 'comment', 'scalar', 'doc-mode']);

export interface Excess {
  kind: 'depth' | 'aliases' | 'parts';
  offset: number;
}

/**
 * What makes a text unsafe to hand to the YAML parser, if anything does. Thousands of errors or aliases take it
 * seconds, and if its recursion fills the stack just as V8 compiles a regular expression, the process aborts.
 */
export function excessIn(text: string): Excess | undefined {
  const parser = new Parser();
  let [parts, aliases] = [0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    const { offset } = parser;
    const type = CST.tokenType(lexeme);
    if (type === 'alias') aliases++;
    if (!FREE.has(type ?? '')) parts += type === 'double-quoted-scalar' ? lexeme.split('\\').length : 1;
    Array.from(parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH) return { kind: 'depth', offset };
    if (aliases > MAX_ALIASES) return { kind: 'aliases', offset };
    if (parts > MAX_PARTS) return { kind: 'parts', offset };
  }
  return undefined;
}

/** What a text holds. Undefined if it is not YAML, or is past the bounds. */
export function yamlIn(text: string, options?: SchemaOptions): unknown {
  if (text.length > MAX_CHARACTERS || excessIn(text)) return undefined;
  try {
    return parse(text, { ...options, logLevel: 'error', prettyErrors: false }) ?? undefined;
  } catch {
    return undefined;
  }
}
