import { EventEmitter, on } from 'node:events';
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { vi } from 'vitest';

/** No CLI tells Lathe's caller that a message has reached its queue, so a test gives it this long. */
const QUEUEING_MS = 400;

/** A person who sends messages to one run. `first` are there before it starts. A message's text is its id too. */
export function steerer(...first: string[]) {
  const person = new EventEmitter();
  let closed: AbortSignal | undefined;
  async function* steering(signal: AbortSignal) {
    closed = signal;
    const later = on(person, 'says', { signal });
    for (const text of first) yield { id: text, text };
    for await (const [text] of later) yield { id: text, text };
  }
  const say = (text: string) => person.emit('says', text);
  async function sayAndWait(...texts: string[]) {
    texts.forEach(say);
    await sleep(QUEUEING_MS);
  }
  return { steering, say, sayAndWait, isClosed: () => closed?.aborted };
}

/** A step whose tool runs until `meanwhile` has. */
export function duringTool(sandbox, meanwhile: () => Promise<unknown>) {
  const path = (name: string) => join(sandbox.id, 'workspace', name);
  const hasBegun = () => vi.waitUntil(() => existsSync(path('begun')), { timeout: 60_000 });
  const act = () =>
    hasBegun()
      .then(meanwhile)
      .then(() => writeFile(path('done'), ''));
  return { shell: 'touch begun; until [ -e done ]; do sleep 0.05; done', before: async () => void act() };
}

export const delivered = (events) => events.filter(({ kind }) => kind === 'delivered').map(({ id }) => id);
