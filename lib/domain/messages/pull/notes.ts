import { cut, fenced, oneLine, paragraphs, plain } from '../text/markdown.ts';
import { type Section, textOf } from './sections.ts';

const PROPOSAL_BYTES = 6000;
const REASON_BYTES = 500;
const SHOWN_SECTIONS = 5;

/** What people should know of a pull request, as plain text, and the agent's words that it did not put there. */
export interface PullNotes {
  notes?: string[];
  proposed?: string;
}

export function withheldNotes({ title, sections }: { title?: string; sections: Section[] }): PullNotes {
  const names = sections.map(
    ({ heading }) => heading && `"${cut(oneLine(heading.replace(/^#+ */, '')), 60)}"`,
  );
  const named = names.slice(0, SHOWN_SECTIONS).map((name) => name || 'the opening text');
  const parts = [...named, ...(names.length > named.length ? ['more'] : [])];
  const notes = [
    title && 'Someone has edited the title, so Lathe left it as it is.',
    parts.length > 0 &&
      `Someone has edited ${new Intl.ListFormat('en').format(parts)} in the description, so Lathe left that as it is. It may be out of date.`,
  ].filter((note) => typeof note === 'string');
  return { notes, proposed: proposal(title, textOf(sections)) };
}

export function rewordedNotes({ title, body }: { title?: string; body?: string }): string[] {
  const parts = [title && 'title', body && 'description'].filter(Boolean);
  return parts.length > 0 ? [`Lathe rewrote the pull request's ${parts.join(' and ')}.`] : [];
}

/** An earlier version of Lathe opened it, or someone has replaced its whole description. */
export function unmarkedNotes({ title, description }: { title?: string; description?: string }): PullNotes {
  const note =
    "Lathe cannot tell its own words from people's edits in this pull request, so it left the title and the " +
    'description as they are. They may be out of date.';
  return { notes: [note], proposed: proposal(title, description) };
}

export function failureNote(what: string, reason: string): string {
  return `Lathe could not ${what}. ${cut(oneLine(reason), REASON_BYTES)}`;
}

export function refusedReviewersNote(reviewers: string[]): string {
  const ofTeams = reviewers.some((reviewer) => reviewer.includes('/'))
    ? " A team must be the owner's, and the App needs the organization permission members: read to find it."
    : '';
  return `GitHub did not ask ${reviewers.join(', ')} for a review. A reviewer needs access to the repository, and cannot be the author.${ofTeams}`;
}

export function triggerLabelsNote(labels: string[]): string {
  return `Lathe did not add the label ${labels.join(', ')}, since from your account it would start a request.`;
}

export function pullNotesText({ notes = [], proposed }: PullNotes): string {
  const proposal =
    proposed &&
    `<details><summary>What the agent would have written</summary>\n\n${fenced(proposed, 'markdown')}\n\n</details>`;
  return paragraphs(...notes.map(plain), proposal);
}

function proposal(title: string | undefined, description: string | undefined): string | undefined {
  return cut(paragraphs(title, description), PROPOSAL_BYTES, '\n… (cut short)') || undefined;
}
