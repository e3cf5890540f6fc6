import { mayHoldCommand } from '../commands/parse.ts';
import { bySeverity, type PlacedFinding, Severity } from '../outcome/finding.ts';
import type { FileLinks } from './text/file-links.ts';
import { shortSha } from './text/format.ts';
import { code, fenceable, fenced, paragraphs, plain } from './text/markdown.ts';
import { quoted } from './text/quoted.ts';

/** GitHub takes 65,536. The rest is for the closing lines. */
const MAX_BODY_BYTES = 64_000;
const NEXT_STEP = 'To have Lathe work through the feedback, comment `/lathe process`.';
const RECORD = /^<!-- lathe:review:(\S+) repeats=(\d+)((?: [\w-]+:\w+)*) -->/;

const LABELS: Record<Severity, string> = { blocker: 'Blocker', major: 'Major', minor: 'Minor', nit: 'Nit' };

type Made = Pick<PlacedFinding, 'fingerprint' | 'severity'>;

/** What a review says about itself, in a hidden marker. */
interface ReviewRecord {
  runId: string;
  repeats: number;
  made: Made[];
}

interface ReviewDraft {
  runId: string;
  headSha: string;
  summary: string;
  links?: FileLinks;
  repeats: number;
  inline: PlacedFinding[];
  inBody: PlacedFinding[];
}

/** Only the very start of a body counts, since an agent's code block further down may hold anything. */
export function recordIn(body: string): ReviewRecord | undefined {
  const [, runId, repeats, entries = ''] = RECORD.exec(body) ?? [];
  if (!runId) return undefined;
  const made = entries.split(' ').flatMap((entry) => {
    const [fingerprint = '', word] = entry.split(':');
    const severity = Severity.safeParse(word).data;
    return severity ? { fingerprint, severity } : [];
  });
  return { runId, repeats: Number(repeats), made };
}

/** The findings that have no inline thread. The agent's words are quoted, so none can pass for a finding's start. */
export function findingsIn(body: string): string[] {
  const start = new RegExp(`(?<=\\n\\n)(?=\\*\\*(?:${Object.values(LABELS).join('|')})\\*\\*)`);
  return body.replace(`\n\n${NEXT_STEP}`, '').split(start).slice(1);
}

/** A finding that has become more severe is news. */
export function isRepeat(finding: PlacedFinding, earlier: Made[]): boolean {
  return earlier.some((made) => made.fingerprint === finding.fingerprint && bySeverity(made, finding) <= 0);
}

/** Findings that do not fit are not recorded as made, so the next review brings them up. */
export function reviewBody(draft: ReviewDraft): { body: string; posted: number } {
  const { runId, repeats, inline, inBody, summary, links } = draft;
  const opening = paragraphs(headline(draft), summary.trim() && quoted(summary, undefined, links));
  const made = [...inline];
  const sections: string[] = [];
  const written = (): string =>
    `${recordMarker({ runId, repeats, made })}\n${paragraphs(opening, ...sections)}`;
  for (const finding of inBody) {
    const section = findingText(finding, { isInline: false, links });
    if (Buffer.byteLength(written() + section) > MAX_BODY_BYTES) break;
    made.push(finding);
    sections.push(section);
  }
  const unshown = inBody.length - sections.length;
  const body = paragraphs(
    written(),
    repeats > 0 && `Left out: ${findings(repeats)} that an earlier review already made.`,
    unshown > 0 && `${findings(unshown)} did not fit. Comment \`/lathe review\` again to see more.`,
    made.length > 0 && NEXT_STEP,
  );
  return { body, posted: made.length };
}

export function inlineCommentBody(finding: PlacedFinding, links?: FileLinks): string {
  return `<!-- lathe:finding:${finding.fingerprint} -->\n${findingText(finding, { isInline: true, links })}`;
}

/** Not Markdown. */
export function findingTitle({ severity, title }: PlacedFinding): string {
  return `${LABELS[severity]}: ${title}`;
}

function recordMarker({ runId, repeats, made }: ReviewRecord): string {
  const entries = made.map(({ fingerprint, severity }) => ` ${fingerprint}:${severity}`);
  return `<!-- lathe:review:${runId} repeats=${repeats}${entries.join('')} -->`;
}

function headline({ headSha, repeats, inline, inBody }: ReviewDraft): string {
  const all = [...inline, ...inBody];
  const tally = Severity.options.flatMap((severity) => {
    const count = all.filter((finding) => finding.severity === severity).length;
    return count > 0 ? `${count} ${severity}` : [];
  });
  const none = repeats > 0 ? 'no new findings' : 'no findings';
  const found = all.length > 0 ? `${findings(all.length)} (${tally.join(', ')})` : none;
  return `**Lathe reviewed ${code(shortSha(headSha))}:** ${found}.`;
}

function findingText(
  finding: PlacedFinding,
  { isInline, links }: { isInline: boolean; links?: FileLinks },
): string {
  const { severity, title, detail, suggestion } = finding;
  const where = isInline ? '' : location(finding);
  return paragraphs(
    `**${LABELS[severity]}**${where}: ${plain(title)}`,
    detail.trim() && quoted(detail, undefined, links),
    suggestion && suggestionText(suggestion.text, isInline && suggestion.canApply),
  );
}

function location({ path, lines }: PlacedFinding): string {
  if (!path) return '';
  if (!lines) return ` in ${code(path)}`;
  return ` at ${code(`${path}:${lines.start}${lines.end > lines.start ? `-${lines.end}` : ''}`)}`;
}

function suggestionText(text: string, canApply: boolean): string | undefined {
  if (text === '') return canApply ? '```suggestion\n```' : undefined;
  // A suggestion block must hold the exact text, so one that a fence alters, or that reads as a command, rules it out.
  if (canApply && !mayHoldCommand(text) && fenceable(text) === text) return fenced(text, 'suggestion');
  return `Suggested code:\n\n${quoted(fenced(text))}`;
}

function findings(count: number): string {
  return count === 1 ? '1 finding' : `${count} findings`;
}
