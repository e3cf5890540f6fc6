export interface RefUpdate {
  ref: string;
  /** Absent when the ref is new. */
  from?: string;
  /** Absent when the ref is deleted. */
  to?: string;
}

export interface Push {
  updates: RefUpdate[];
  pack: Buffer;
}

export interface Rejection {
  /** What git shows in brackets after `[remote rejected]`. */
  reason: string;
  /** What git shows after `remote:`. */
  lines: string[];
}

const flush = '0000';
const unlessZero = (id?: string): string | undefined => (id === '0'.repeat(40) ? undefined : id);

/** A `git-receive-pack` request: pkt-lines up to a flush, then the pack. */
export function parsePush(body: Buffer): Push {
  const updates: RefUpdate[] = [];
  let at = 0;
  for (;;) {
    const length = Number.parseInt(body.toString('latin1', at, at + 4), 16);
    if (!(length > 4)) return { updates, pack: body.subarray(at + 4) };
    const line = body.toString('utf8', at + 4, at + length);
    const [, from, to, ref] = /^([0-9a-f]{40}) ([0-9a-f]{40}) ([^\0\n]+)/.exec(line) ?? [];
    if (ref) updates.push({ ref, from: unlessZero(from), to: unlessZero(to) });
    at += length;
  }
}

export function packet(text: string): string {
  return (Buffer.byteLength(text) + 4).toString(16).padStart(4, '0') + text;
}

/** The answer that refuses a whole push. A hook could not do it: git words a hook's refusal itself. */
export function rejectionReport({ updates }: Push, { reason, lines }: Rejection): string {
  const statuses = ['unpack ok\n', ...updates.map(({ ref }) => `ng ${ref} ${reason}\n`)];
  const messages = lines.map((line) => packet(`\x02${line}\n`));
  return [...messages, packet(`\x01${statuses.map(packet).join('')}${flush}`), flush].join('');
}
