import { problemAtEnd, startWalk, type Walk, walkOn } from '../../lib/domain/intent/audit-check.ts';
import { UserError } from '../../lib/util/user-error.ts';
import { linesOfFile } from './file-lines.ts';

const NEWLINE = Buffer.from('\n');

/** `lathe audit verify` */
export async function verifyAudit({ file, head }: { file?: string; head?: string }): Promise<void> {
  if (head !== undefined && !/^[\da-f]{64}$/i.test(head)) {
    throw new UserError('`--head` takes 64 hexadecimal digits: the `audit_head` in a run’s summary.json.');
  }
  let walk = startWalk(head?.toLowerCase());
  if (file !== undefined) {
    for await (const line of linesOfFile(file)) {
      walk = walkOn(walk, line);
      if (walk.problem) break;
    }
    return conclude(file === '-' ? 'stdin' : file, walk);
  }
  const { withStore } = await import('./with-store.ts');
  await withStore(async ({ store, where }) => {
    const snapshot = await store.auditLog.snapshot();
    for await (const batch of snapshot.batches) {
      walk = batch.map(String).reduce(walkOn, walk);
      if (walk.problem) break;
    }
    conclude(where, walk, snapshot.head);
  });
}

function conclude(where: string, walk: Walk, storedHead?: string): void {
  const problem = problemAtEnd(walk, storedHead);
  if (problem) throw new UserError(`The audit chain in ${where} is broken. ${problem}`);
  const { lines, head, anchor } = walk;
  if (storedHead === undefined && lines === 0)
    throw new UserError(`${where} is empty. Export the log again.`);
  console.log(
    `The audit chain in ${where} holds: ${lines} line${lines === 1 ? '' : 's'}, with the head ${head}`,
  );
  if (anchor) console.log(`The given head is that of line ${anchor.line}.`);
  if (storedHead === undefined && (anchor?.line ?? 0) < lines) {
    console.log('A file cannot vouch for its own end: give `--head` a head that was recorded elsewhere.');
  }
}

/** `lathe audit export` */
export async function exportAudit(): Promise<void> {
  const { withStore } = await import('./with-store.ts');
  await withStore(async ({ store }) => {
    for await (const batch of (await store.auditLog.snapshot()).batches) {
      const lines = Buffer.concat(batch.flatMap((line) => [line, NEWLINE]));
      // Node takes a write that a full disk cut short for a whole one, but the byte after it fails.
      const error = (await write(lines.subarray(0, -1))) ?? (await write(lines.subarray(-1)));
      // `watchOutput` reports it.
      if (error) return;
    }
  });
}

/** Waits for the reader, however slow it is. */
function write(bytes: Buffer): Promise<Error | null | undefined> {
  return new Promise((settle) => process.stdout.write(bytes, settle));
}
