import { posix } from 'node:path';
import { normalise } from '../../../domain/commands/markdown-ranges.ts';
import { cut } from '../../../domain/messages/text/markdown.ts';
import { bySeverity, type Finding, type Lines, type PlacedFinding } from '../../../domain/outcome/finding.ts';
import { type DiffedFile, diffedFiles } from '../../../infra/git/hunks.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { sha256 } from '../../../util/digest.ts';
import type { Redactor } from '../../../util/redact/redactor.ts';

const MAX_BYTES = { title: 200, detail: 4000, path: 1000, suggestion: 8000 };
/** Enough to tell passages apart, and it keeps the search for earlier ones quick. */
const FINGERPRINTED_LINES = 20;
const WORD = /[\p{L}\p{M}\p{N}]+/gu;

interface Place extends Pick<PlacedFinding, 'path' | 'lines' | 'placement'> {
  file?: DiffedFile;
}

/** Checks a review's findings against the commit that the agent saw at `root`. The most severe come first. */
export async function placeFindings(
  findings: Finding[],
  { root, ...range }: { baseSha: string; headSha: string; root: string },
  { mirror, redactor }: { mirror: Mirror; redactor: Redactor },
): Promise<PlacedFinding[]> {
  const files = await diffedFiles(
    mirror,
    range,
    findings.flatMap((each) => possiblePaths(each, root)),
  );
  const subjects: string[] = [];
  const placed: PlacedFinding[] = [];
  for (const finding of findings.toSorted(bySeverity)) {
    const place = placeOf(finding, root, files);
    const subject = subjectOf(finding, place);
    subjects.push(subject);
    placed.push({
      severity: finding.severity,
      title: (await showable(finding.title, MAX_BYTES.title, redactor)).replace(/\s+/g, ' ').trim(),
      detail: await showable(finding.detail, MAX_BYTES.detail, redactor),
      path: place.path && cut(await redactor.redact(place.path), MAX_BYTES.path),
      lines: place.lines,
      placement: place.placement,
      suggestion: await suggestionOf(finding, place, redactor),
      fingerprint: `${subject}-${subjects.filter((other) => other === subject).length}`,
    });
  }
  return placed;
}

/** The tidied path, then the same without a diff's `a/` or `b/`, which could also be a real folder. */
function possiblePaths({ path }: Finding, root: string): string[] {
  if (!path?.trim()) return [];
  const tidy = posix.normalize(path.trim());
  const relative = tidy.startsWith(`${root}/`) ? tidy.slice(root.length + 1) : tidy;
  return [relative, relative.replace(/^[ab]?\//, '')];
}

function placeOf(finding: Finding, root: string, files: Map<string, DiffedFile>): Place {
  const paths = possiblePaths(finding, root);
  const path = paths.find((possible) => files.has(possible)) ?? paths[0];
  const { line, endLine = line } = finding;
  if (!path || !line || !endLine) return { path, placement: 'nowhere' };
  const named = { start: Math.min(line, endLine), end: Math.max(line, endLine) };
  const file = files.get(path);
  if (!file || named.start > file.lines.length) return { path, lines: named, placement: 'nowhere' };
  const lines = { ...named, end: Math.min(named.end, file.lines.length) };
  const isInDiff = file.hunks.some(({ start, end }) => start <= lines.start && lines.end <= end);
  return { path, lines, file, placement: isInDiff ? 'diff' : 'file' };
}

/** What a finding is about, in terms that neither new wording nor new line numbers change. */
function subjectOf({ title }: Finding, { path, lines, file }: Place): string {
  const about = file && lines ? passageOf(file, lines) : title.normalize('NFKC').toLowerCase().match(WORD);
  return sha256(JSON.stringify([path, about])).slice(0, 16);
}

/** The text, and how often it has come before: one `return null;` is not another. */
function passageOf(file: DiffedFile, { start, end }: Lines): { text: string[]; earlier: number } {
  const lines = file.lines.slice(0, end).map((line) => line.trim());
  const text = lines.slice(start - 1).slice(0, FINGERPRINTED_LINES);
  const startsAt = (_: string, at: number): boolean => text.every((line, step) => line === lines[at + step]);
  return { text, earlier: lines.slice(0, start - 1).filter(startsAt).length };
}

async function suggestionOf(
  { suggestion, line, endLine = line }: Finding,
  { path, lines, placement, file }: Place,
  redactor: Redactor,
): Promise<PlacedFinding['suggestion']> {
  if (suggestion === undefined) return undefined;
  const meant = suggestion.replaceAll('\r\n', '\n').replace(/\n$/, '');
  const present = lines && file?.lines.slice(lines.start - 1, lines.end).join('\n');
  if (meant !== '' && meant === present) return undefined;
  // Some secrets are known only by the name of the file that they would land in.
  if ((await redactor.find(meant, path ?? 'text')).length > 0) return undefined;
  const text = await showable(meant, MAX_BYTES.suggestion, redactor);
  const isExactlyPlaced = placement === 'diff' && lines?.start === line && lines?.end === endLine;
  // A suggestion block has no way to say "one empty line": it would delete the lines.
  const isExactText = text === meant && (text !== '' || suggestion === '');
  return { text, canApply: isExactlyPlaced && isExactText };
}

/** In this order, since a hidden character or a cut would keep a secret from being found. */
async function showable(text: string, maxBytes: number, redactor: Redactor): Promise<string> {
  return cut(await redactor.redact(normalise(text)), maxBytes);
}
