/** What ASCII becomes when git takes it for UTF-16, and converts that. */
const MISREAD = /[\u0900-\u7f7f]{8,}/g;

/** A file's content in each form that a secret in it could be read in. The first is the usual one. */
export function readingsOf(content: Buffer | undefined): string[] {
  const text = content?.toString() ?? '';
  const misread = text.match(MISREAD)?.map((run) => Buffer.from(run, 'utf16le')) ?? [];
  return [
    text,
    // UTF-16 and UTF-32.
    text.includes('\0') ? text.replaceAll('\0', '') : '',
    misread.map((bytes) => bytes.toString('latin1')).join('\n'),
    misread.map((bytes) => bytes.swap16().toString('latin1')).join('\n'),
  ].filter((reading, index) => index === 0 || reading);
}
