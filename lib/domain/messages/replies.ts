import { RUNNER_NAMES } from '../../util/settings/runner-names.ts';
import type { Mistake } from '../commands/command.ts';
import { COMMAND_SPECS } from '../commands/table.ts';
import type { SubjectIntent } from '../intent/intent.ts';
import { MAX_TRIALS } from '../outcome/evaluation.ts';
import { excerpt } from '../outcome/excerpt.ts';
import { person, statusTitle } from './status.ts';
import { dollars, shortSha } from './text/format.ts';
import { bullets, code, cut, fenced, paragraphs, plain } from './text/markdown.ts';

const TASK_ROWS = Object.entries(COMMAND_SPECS).flatMap(([name, { help }]) =>
  help ? [`| \`/lathe ${name}${help.takes ? ` ${help.takes}` : ''}\` | ${help.does} |`] : [],
);

export const HELP = `Start a line of a new comment or review with one of these. All need write access.

| Command | Does |
| --- | --- |
${TASK_ROWS.join('\n')}
| \`/lathe approve [id]\` | Approves the waiting request, as the **Approve** button does |
| \`/lathe reject [id] [reason]\` | Rejects it |
| \`/lathe answer [id] <text>\` | Answers the agent's question |
| \`/lathe cancel [id]\` | Stops every unfinished request here, or the one named |
| \`/lathe retry [id]\` | Makes the request that ended last anew, for the current commit |
| \`/lathe status\` | Lists the requests here |
| \`/lathe help\` | Shows this |

Flags go straight after the command: \`--yes\` (approve at once), \`--fresh\` (start a new conversation), \`--runner NAME\`, \`--model NAME\`, \`--budget DOLLARS\`, and for an eval \`--trials N\`.
Runners: ${RUNNER_NAMES.map(code).join(', ')}.`;

export const NO_BASE = 'The base branch has no commit to start from. Push one, then ask again.';
export const NOTHING_FAILED =
  'No check has failed on the current commit. If one is still running, ask again when it has ended. ' +
  'Lathe does not read commit statuses: for those, paste the log after `/lathe process`.';
export const NOTHING_TO_UNDO =
  'Lathe has no commit on this branch that is left to undo. Use `git revert` for any other.';
export const FROM_CONTROL_BRANCH =
  'This pull request comes from the control branch, to which Lathe pushes only its archive. Close it.';
export const ONTO_CONTROL_BRANCH =
  'The base branch is the control branch. To change the harness, comment `/lathe harness <prompt>`.';
export const ONLY_HARNESS_HERE =
  'On a pull request against the control branch, use `/lathe process <instructions>`, which runs the harness agent, or `/lathe eval`.';
export const EVAL_ELSEWHERE =
  '`/lathe eval` compares harnesses, so it needs a pull request against the control branch.';
export const NO_LEARNING_FROM_FORKS = 'Lathe never learns from the runs on a fork’s pull request.';
export const LEARNING_IS_OFF = 'The policy has `skills.learn: false`, so Lathe proposes no skills here.';
export const NOTHING_TO_LEARN_FROM =
  'There is no finished run here whose record Lathe still has. Ask again after one, such as of `/lathe process`.';
export const NO_RUNS_YET =
  'There is no harness to change yet. The first run creates it, so ask for one, such as with `/lathe ask`.';
export const NOTHING_ASKED =
  'This pull request has no description and no unresolved feedback, so say what to do: `/lathe process <instructions>`.';
export const TOO_LATE = 'The result is already being pushed, so it is too late to cancel.';

export function closed(isPullRequest: boolean): string {
  return `This ${isPullRequest ? 'pull request' : 'issue'} is closed. Reopen it, then ask again.`;
}

export function needsPullRequest(command: string): string {
  return `${code(`/lathe ${command}`)} needs a pull request. On an issue, use \`/lathe process\` or \`/lathe ask\`.`;
}

export function notReady(blockers: string[]): string {
  return paragraphs(
    'Nothing was started, since Lathe could not keep its work in this repository yet. Mend this, then ask again:',
    fenced(cut(blockers.join('\n\n'), 8000)),
  );
}

export function nameThePatch(id: string): string {
  return `A patch is waiting. Read it in the status comment, then approve it by name: ${code(`/lathe approve ${id}`)}.`;
}

export function mayNotAnswer(login: string, reason: string): string {
  return `${person(login)}, only someone who could approve this request can answer for it: ${reason}.`;
}

export function noWriteAccess(login: string): string {
  return `${person(login)}, only people with write access to this repository can use Lathe.`;
}

export function mistakeText(mistake: Mistake): string {
  if (mistake.kind === 'unreadable') return unreadable('comment');
  const typed = code(cut(mistake.typed, 100));
  const hint = (prefix = ''): string =>
    'suggestion' in mistake && mistake.suggestion
      ? ` Did you mean ${code(prefix + mistake.suggestion)}?`
      : '';
  const texts: Record<typeof mistake.kind, string> = {
    'unknown-command': `${typed} is not a command.${hint('/lathe ')}`,
    'unknown-flag': `${typed} is not a flag.${hint()}`,
    'unknown-runner': `${typed} is not a runner.${hint()}`,
    'only-for-evals': `${typed} is only for \`/lathe eval\`.`,
    'bad-trials': `${typed} is not a number of trials. Give 1 to ${MAX_TRIALS}.`,
    'missing-value': `${typed} needs a value on the same line.`,
    'repeated-flag': `${typed} is given twice.`,
    'misplaced-flag': `If ${typed} is meant for Lathe, put it straight after the command. If it is part of the instructions, put it in backticks.`,
    'missing-text': `${typed} needs some words after it.`,
    'needless-value': `${typed} takes no value.`,
    'only-for-tasks': `${typed} takes no flags or instructions. Make a new request with \`/lathe process\`.`,
    'bad-budget': `${typed} is not a budget. Give dollars, as in \`--budget 2.50\`.`,
    'bad-model': `${typed} is not a model's name.`,
  };
  return `${texts[mistake.kind]} Nothing was started. \`/lathe help\` lists the commands.`;
}

export function overBudget(askedUsd: number, limitUsd: number): string {
  return `A budget of ${dollars(askedUsd)} is above the limit of ${dollars(limitUsd)} a run. Nothing was started.`;
}

export function cannotEvaluate(cause: string): string {
  return paragraphs('The eval was not started:', fenced(cut(cause, 2000)));
}

export function tooLong(limitBytes: number): string {
  return (
    `The instructions are longer than ${limitBytes / 1000} kB, ` +
    'and an approver must be shown them whole. Shorten them, or put the long part in a file.'
  );
}

/** The texts that a request cannot do without. */
export type Essential = 'comment' | 'instructions' | 'description';

export function unreadable(what: Essential): string {
  return (
    `Lathe could not read the ${what} in time, so nothing was started. ` +
    'Long runs of brackets, quote marks or headings make Markdown slow to read: put them in a code block, ' +
    'and ask again. After two such texts, their author’s long ones are not read for a few minutes.'
  );
}

export function runnerNotReady(runner: string, problem: string): string {
  return paragraphs(
    `${code(runner)} cannot run on this server, so nothing was started. Its operator can mend that:`,
    fenced(problem),
  );
}

export function nothingTo(action: string): string {
  return `There is no request to ${action} here. \`/lathe status\` lists them.`;
}

export function noSuchRequest(id: string): string {
  return `There is no request ${code(cut(id, 100))} here. \`/lathe status\` lists them.`;
}

export function whichRequest(action: string, intents: SubjectIntent[]): string {
  return paragraphs(
    `More than one request is waiting. Name one, as in \`/lathe ${action} <id>\`:`,
    listOf(intents),
  );
}

export function cannot(action: string, intent: SubjectIntent): string {
  return `Cannot ${action} ${code(intent.id)}. Its status is: ${statusTitle(intent)}.`;
}

export function alreadyAsked(intent: SubjectIntent): string {
  return `The label has already asked for this, as ${code(intent.id)}. Its status is: ${statusTitle(intent)}. To start over, comment ${code(`/lathe cancel ${intent.id}`)} first.`;
}

export function alreadyRetried({ id }: SubjectIntent, retriedAs: string): string {
  return `${code(id)} was already retried, as ${code(retriedAs)}.`;
}

export function notYetShown({ id }: SubjectIntent): string {
  return `That approval was written before Lathe had shown ${code(id)}, so it does not count. Read the request, then approve again.`;
}

export function notYetAsked({ id }: SubjectIntent): string {
  return `That answer was written before ${code(id)} asked its present question, so it does not count. Read the question, then answer again.`;
}

export function mayNotApprove(login: string, reason: string): string {
  return `${person(login)}, that approval does not count: ${reason}.`;
}

export function statusList(intents: SubjectIntent[]): string {
  return intents.length === 0
    ? 'Lathe has had no request here.'
    : `Newest first:\n\n${listOf(intents.toReversed())}`;
}

export function couldNotHandle(login: string, reason: string): string {
  return paragraphs(
    `${person(login)}, Lathe could not handle that, and changed nothing. Please ask again.`,
    fenced(cut(reason, 1000)),
  );
}

function listOf(intents: SubjectIntent[]): string {
  return bullets(excerpt(intents), (intent) => {
    const { payload } = intent;
    const instructions = payload.type === 'task' ? ` ${cut(payload.input.instructions, 80)}` : '';
    const asked = `: ${plain(payload.command + instructions).trim()}`;
    return `${code(intent.id)} **${statusTitle(intent)}**, for \`${shortSha(payload.headSha)}\`${asked}`;
  });
}
