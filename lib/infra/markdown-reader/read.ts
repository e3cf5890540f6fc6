import { parseCommand } from '../../domain/commands/parse.ts';
import { visibleText } from '../../domain/commands/visible-text.ts';

/** What can be asked of a text. The Markdown parser behind these takes minutes over some. */
const READINGS = { parseCommand, visibleText };

export type Kind = keyof typeof READINGS;
export type Result<K extends Kind> = ReturnType<(typeof READINGS)[K]>;

export interface ReadRequest<K extends Kind = Kind> {
  kind: K;
  text: string;
  /** The App's, by which a command may mention it. */
  slug?: string;
}

export function read<K extends Kind>({ kind, text, slug }: ReadRequest<K>): Result<K> {
  return READINGS[kind](text, slug) as Result<K>;
}
