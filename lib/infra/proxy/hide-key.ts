const MASK = '[model key]';

export function hideKey(text: string, key: string): string {
  return text.replaceAll(key, MASK);
}

/** Holds back only a tail that could be the start of the key, so that no event of a stream is delayed. */
export async function* hideKeyInStream(chunks: AsyncIterable<string>, key: string): AsyncGenerator<string> {
  let held = '';
  for await (const chunk of chunks) {
    const text = hideKey(held + chunk, key);
    let cut = Math.max(0, text.length - key.length + 1);
    while (!key.startsWith(text.slice(cut))) cut++;
    held = text.slice(cut);
    yield text.slice(0, cut);
  }
  yield held;
}
