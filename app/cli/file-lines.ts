import { createReadStream } from 'node:fs';
import { UserError } from '../../lib/util/user-error.ts';

/** The lines of a file of any size, or of stdin for `-`. */
export async function* linesOfFile(path: string): AsyncGenerator<string> {
  try {
    yield* linesOf(path === '-' ? process.stdin : createReadStream(path));
  } catch (error) {
    throw new UserError(`Cannot read ${path}: ${(error as Error).message}`);
  }
}

/**
 * Without a byte order mark, line ends or blank lines at the end. Not `readline`, which in newer Node
 * also ends a line at U+2028, and JSON may hold that.
 */
export async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  let rest = '';
  let blanks = 0;
  for await (const text of textOf(chunks)) {
    const lines = text.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    for (const line of lines.map((ended) => ended.replace(/\r$/, ''))) {
      if (line) yield* [...Array<string>(blanks).fill(''), line];
      blanks = line ? 0 : blanks + 1;
    }
  }
}

/** Always ends in a newline. */
async function* textOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
  yield `${decoder.decode()}\n`;
}
