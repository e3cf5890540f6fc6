import type { Episode } from '../outcome/episode.ts';
import { FEWEST_TO_PROVE, type Verdict } from '../outcome/evaluation.ts';
import type { Proposal, Reflection } from '../outcome/proposal.ts';
import { shortened } from './commit/subject.ts';
import { shortSha } from './text/format.ts';
import { code, cut, fenced, paragraphs, plain } from './text/markdown.ts';
import { quoted } from './text/quoted.ts';

const VERDICT_LINE = /^\*\*Verdict: .*$/m;

const VERBS: Record<Proposal['action'], string> = {
  create: 'add',
  update: 'rewrite',
  patch: 'amend',
  merge: 'merge into',
  archive: 'archive',
};

/** Its verdict comes first, so that no quoted line can be taken for it. */
export function skillPullRequest(
  changes: Proposal[],
  episodes: Episode[],
  fixtures: number | undefined,
): { title: string; body: string } {
  const link = ({ id, url }: Episode): string => (url ? `[${code(id)}](${url})` : code(id));
  const sections = changes.map(({ action, name, reason, evidence, run, absorbs }) => {
    const source = episodes.find(({ id }) => id === run);
    return paragraphs(
      `### ${code(name)}: ${action}`,
      Boolean(absorbs?.length) && `It replaces ${absorbs?.map(code).join(', ')}.`,
      quoted(reason),
      source ? `Evidence, which Lathe found in ${link(source)}:` : 'Evidence:',
      fenced(evidence),
    );
  });
  return {
    title: shortened(
      `chore(skills): ${changes.map(({ action, name }) => `${VERBS[action]} ${name}`).join(', ')}`,
      90,
    ),
    body: paragraphs(
      '**Verdict: unproven.** No eval has compared the harness with and without this.',
      fixturesText(fixtures),
      ...sections,
      episodes.length > 0 && `Learned from ${episodes.map(link).join(', ')}.`,
      'Once merged, this changes what every later agent is told, so read it as you would code. Close it, and Lathe does not propose it again.',
      changes.some(({ action }) => action === 'archive' || action === 'merge') &&
        'To restore an archived skill, move its folder back out of `.archive/`.',
    ),
  };
}

export function withVerdict(
  body: string,
  verdict: Verdict,
  { sha, url }: { sha: string; url: string },
): string {
  return body.replace(
    VERDICT_LINE,
    () => `**Verdict: ${verdict}**, by [an eval](${url}) of \`${shortSha(sha)}\`.`,
  );
}

export function reflectionTitle({ proposals, branch }: Reflection): string {
  if (proposals.length === 0) return 'Nothing to learn';
  return branch ? 'Proposed a change to the skills' : 'The proposals were rejected';
}

/** One line each, as plain text. */
export function reflectionLines({ proposals, faults, pull }: Reflection): string[] {
  const isRejected = proposals.some((proposal) => proposal.faults.length > 0);
  const lines = proposals.map(({ action, name, faults }) => {
    const why = faults.join('; ') || (isRejected && 'no fault, but a set lands whole or not at all');
    return `${action} ${name}${why ? ` – ${why}` : ''}`;
  });
  return [...lines, ...faults, ...(pull?.notes ?? [])];
}

export function reflectionText(reflection: Reflection): string {
  const { pull } = reflection;
  return paragraphs(
    reflectionLines(reflection)
      .map((line) => `- ${plain(cut(line, 1500))}`)
      .join('\n'),
    pull && `It waits for review in [pull request ${pull.number}](${pull.url}).`,
  );
}

function fixturesText(count: number | undefined): string {
  if (count === undefined) return 'The eval fixtures cannot be read. `lathe eval list` says why.';
  const counted = `${count} fixture(s) count for it, since only those newer than its source runs do.`;
  return count < FEWEST_TO_PROVE
    ? `${counted} Proof takes at least ${FEWEST_TO_PROVE}. With \`skills.harvest: true\`, later merges add more.`
    : `${counted} Comment \`/lathe eval\` to run them.`;
}
