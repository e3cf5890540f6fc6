import { z } from 'zod';
import { sha256 } from '../../util/digest.ts';
import { parseJsonObject } from '../../util/json.ts';
import { EMPTY_CHAIN } from './audit.ts';

const Link = z.object({ previous: z.string() });

/** How far a chain has been followed. */
export interface Walk {
  lines: number;
  head: string;
  /** A head that was recorded elsewhere, and the line that has it, once that is passed. */
  anchor?: { hash: string; line?: number };
  problem?: string;
}

export function startWalk(anchor: string | undefined): Walk {
  const line = anchor === EMPTY_CHAIN ? 0 : undefined;
  return { lines: 0, head: EMPTY_CHAIN, anchor: anchor ? { hash: anchor, line } : undefined };
}

/** Takes the next line. A walk goes no further than its first problem. */
export function walkOn(walk: Walk, line: string): Walk {
  if (walk.problem) return walk;
  const [lines, head] = [walk.lines + 1, sha256(line)];
  const previous = Link.safeParse(parseJsonObject(line)).data?.previous;
  if (previous !== walk.head) return { ...walk, problem: breakAt(lines, previous) };
  return { lines, head, anchor: walk.anchor?.hash === head ? { hash: head, line: lines } : walk.anchor };
}

/** No line vouches for the last one: only the stored head does, and a file has none. */
export function problemAtEnd(
  { lines, head, anchor, problem }: Walk,
  storedHead?: string,
): string | undefined {
  if (problem) return problem;
  if (storedHead !== undefined && storedHead !== head) {
    return lines === 0
      ? 'The log is empty, but has a head: its lines were removed.'
      : `Line ${lines}, the last, does not match the stored head: one of the two was changed, or later lines were removed.`;
  }
  if (anchor && anchor.line === undefined) {
    return `No line has the hash ${anchor.hash}: the log was rewritten or cut short, or that is the head of another log.`;
  }
  return undefined;
}

function breakAt(line: number, previous: string | undefined): string {
  if (previous === undefined) return `Line ${line} is not an audit entry in UTF-8.`;
  if (line === 1)
    return 'Line 1 does not start a chain: it was changed, or the lines before it were removed.';
  return `Line ${line} does not follow line ${line - 1}: one of the two was changed, or lines were added or removed there.`;
}
