import { createReadStream } from 'node:fs';
import { UserError } from '../../lib/config/user-error.ts';

/**
 * The lines of a file of any size, or of stdin for `-`, without a byte order mark, line ends or blank lines
 * at the end. Not `readline`, which in newer Node also ends a line at U+2028, and JSON may hold that.
 */
export async function* linesOfFile(path: string): AsyncGenerator<string> {
  let rest = '';
  let blanks = 0;
  for await (const text of textOf(path)) {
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
async function* textOf(path: string): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  try {
    const chunks: AsyncIterable<Buffer> = path === '-' ? process.stdin : createReadStream(path);
    for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
  } catch (error) {
    throw new UserError(`Cannot read ${path}: ${(error as Error).message}`);
  }
  yield `${decoder.decode()}\n`;
}
