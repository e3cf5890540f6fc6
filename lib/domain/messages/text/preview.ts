import { codePoint } from '../../policy/policy-problem.ts';
import { fenceable } from './markdown.ts';

/** With the words around it, this fits a comment and a check run's page. */
export const PREVIEW_BYTES = 48_000;
/** Of that, what is kept for the list of files that are not shown. */
const LIST_BYTES = 4000;

const UNDRAWN = /(?![\n\t])[\p{Default_Ignorable_Code_Point}\p{Cc}\u2028\u2029]/gu;

/** A diff with nothing in it unseen. */
export function previewOf(diff: string): string {
  return fenceable(diff).replace(UNDRAWN, (unseen) => (unseen === '\r' ? '␍' : `<${codePoint(unseen)}>`));
}

export function fitsGitHub(preview: string): boolean {
  return Buffer.byteLength(preview) <= PREVIEW_BYTES;
}

/** For a patch that does not fit: the diff of the files that caused its hold, if that does, and a list of the rest. */
export function excerptOfPatch(
  causes: string,
  { first, rest }: { first: string[]; rest: string[] },
): { text: string; hasCauses: boolean } {
  const hasCauses = Buffer.byteLength(causes) <= PREVIEW_BYTES - LIST_BYTES;
  const shown = hasCauses && causes ? `${causes}\n\n` : '';
  const unshown = hasCauses ? rest : [...first, ...rest];
  const lines = [`Not shown here: ${unshown.length} file(s)`];
  let room = PREVIEW_BYTES - Buffer.byteLength(shown) - 100;
  for (const path of unshown) {
    const line = `  ${previewOf(path).replaceAll('\n', '␊')}`;
    room -= Buffer.byteLength(line) + 1;
    lines.push(room < 0 ? `  and ${unshown.length - lines.length + 1} more` : line);
    if (room < 0) break;
  }
  return { text: shown + lines.join('\n'), hasCauses };
}
