import type { TaskPayload } from '../../intent/payload.ts';
import type { Improvement, RunReport } from '../../outcome/report.ts';
import type { Wording } from '../../outcome/wording.ts';
import { defused, defusedBody } from '../commit/defuse.ts';
import { improvementText } from '../improvement.ts';
import { droppedText } from '../result/left-out.ts';
import { evidenceText } from '../setup.ts';
import { person } from '../status.ts';
import { paragraphs } from '../text/markdown.ts';
import { agentMarkdown, quoted } from '../text/quoted.ts';
import type { Opening } from './page.ts';
import { type Block, blocksOf } from './sections.ts';

const DESCRIPTION_BYTES = 16_000;
const CALLERS_BYTES = 40_000;
const SLASH_COMMAND = /^[ \t]*\/[a-z][\w-]*(?:\s|$)/im;

/** Who asked for a pull request, and where. A local command has no `requester`, since whoever ran it is the author. */
export interface PullOrigin extends Pick<TaskPayload, 'direct'> {
  /** The number of the issue, or of the thread in which a change to the harness was asked for. */
  number: string;
  requester?: string;
}

type Account = Pick<RunReport, 'agentSummary' | 'improvement' | 'trials'>;

/** The agent's description, fit to post. Undefined if it gave none. */
export function descriptionOf(
  wording: Wording | undefined,
  { improvement, trials, agentSummary }: Account,
): string | undefined {
  if (trials) return withoutAnyCommand(defusedBody(evidenceText(trials, agentSummary)));
  if (!improvement) return wording?.description && inert(wording.description);
  // An agent that gave neither has only the summary of its own turn for a hypothesis.
  return improvement.rollback && inertImprovement(improvement);
}

/** A first commit is the whole change, so its summary can stand in for a description. */
export function firstDescriptionOf(wording: Wording | undefined, account: Account): string {
  if (account.improvement) return inertImprovement(account.improvement);
  return descriptionOf(wording, account) ?? inert(account.agentSummary ?? '');
}

/** The body of a new pull request, around Lathe's note. Only its first line may close anything. */
export function openingBody(
  { number, requester, direct }: PullOrigin,
  wording: Wording | undefined,
  report: RunReport,
): Pick<Opening, 'lead' | 'description' | 'closing'> {
  const requested = requester
    ? `Requested by ${person(requester)}`
    : `Made with \`lathe task issue ${number}\``;
  const more = 'For more changes, comment `/lathe process <instructions>` here';
  const description = firstDescriptionOf(wording, report);
  if (report.trials) {
    const lead = `${requested} in #${number}. Once merged, these settings say how Lathe sets up and verifies every run, so read the commands and the hosts first.`;
    return { lead, description, closing: 'For other settings, comment `/lathe setup: <hints>` here.' };
  }
  if (report.improvement) {
    const lead = `${requested} in #${number}. Once merged, this changes what every later agent is told.`;
    return { lead, description, closing: `${more}.` };
  }
  if (!direct) {
    const closing = `${requested}.${requester ? ` ${more} or on the issue.` : ''}`;
    return { lead: `Closes #${number}.`, description, closing };
  }
  const closing = paragraphs(droppedText(report.dropped), `${requested}. ${more}.`);
  return direct.pullBody
    ? { lead: quoted(direct.pullBody, CALLERS_BYTES), description: undefined, closing }
    : { lead: '', description, closing };
}

function inertImprovement({ hypothesis, rollback }: Improvement): string {
  return improvementText({ hypothesis: defused(hypothesis), rollback: rollback && defused(rollback) });
}

/** A squash merge can make a description a commit message, in which code is not inert. */
function inert(text: string): string {
  const first = agentMarkdown(defusedBody(text), DESCRIPTION_BYTES);
  // Rendering decodes entities, which can spell what was looked for.
  const rendered = defused(first) === first ? first : agentMarkdown(defused(first), DESCRIPTION_BYTES);
  return withoutAnyCommand(rendered);
}

function withoutAnyCommand(markdown: string): string {
  return blocksOf(markdown)?.map(withoutCommands).join('\n\n') ?? '';
}

/** Some bots read line by line, and obey a command even in a code block, though not in a quote. */
function withoutCommands({ text }: Block): string {
  return SLASH_COMMAND.test(text) ? text.replace(/^/gm, '> ') : text;
}
