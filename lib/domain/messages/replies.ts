import { RUNNER_NAMES } from '../../util/settings/runner-names.ts';
import type { Mistake } from '../commands/command.ts';
import { CONTROL_SPECS } from '../commands/control.ts';
import type { Help } from '../commands/spec.ts';
import { COMMAND_SPECS } from '../commands/table.ts';
import type { NearMiss } from '../commands/trigger.ts';
import type { SubjectIntent } from '../intent/intent.ts';
import { MAX_TRIALS } from '../outcome/evaluation.ts';
import { excerpt } from '../outcome/excerpt.ts';
import { declinedText } from './refusals.ts';
import { person, statusTitle } from './status.ts';
import { shortSha } from './text/format.ts';
import { bullets, code, cut, fenced, paragraphs, plain } from './text/markdown.ts';

const ROWS = Object.entries<{ help?: Help }>({ ...COMMAND_SPECS, ...CONTROL_SPECS }).flatMap(
  ([name, { help }]) =>
    help ? [`| \`/lathe ${name}${help.takes ? ` ${help.takes}` : ''}\` | ${help.does} |`] : [],
);

export const HELP = `Start a line of a new comment or review with one of these. All need write access.

| Command | Does |
| --- | --- |
| \`/lathe <any request>\` | The same as \`process\`, and always waits for approval. A mention of this App works in place of \`/lathe\` |
${ROWS.join('\n')}
| \`/lathe status\` | Lists the requests here |
| \`/lathe help\` | Shows this |

Flags go straight after the command: \`--yes\` (approve at once), \`--fresh\` (start a new conversation), \`--runner NAME\`, \`--model NAME\`, \`--budget DOLLARS\`, and for an eval \`--trials N\`.
Runners: ${RUNNER_NAMES.map(code).join(', ')}.`;

const HINTS: Record<NearMiss, string> = {
  'not-at-line-start': 'If that was for Lathe, write it again in a new comment, at the start of a line.',
  'misspelt-trigger':
    'If that was for Lathe, write it again in a new comment, starting with `/lathe` and a space.',
  'in-code': 'If that was for Lathe, write it again in a new comment, without the backticks.',
};

export const EDITED_BEFORE_READ =
  'That command was edited before Lathe read it, so Lathe did nothing. An edit starts nothing: write the command in a new comment.';

export function noWriteAccess(login: string): string {
  return `${person(login)}, only people with write access to this repository can use Lathe.`;
}

export function mistakeText(mistake: Mistake): string {
  if (mistake.kind === 'unreadable') return declinedText({ declined: 'unreadable', text: 'comment' });
  if (mistake.kind === 'near-miss') return HINTS[mistake.miss];
  const typed = code(cut(mistake.typed, 100));
  const hint = (prefix = ''): string =>
    'suggestion' in mistake && mistake.suggestion
      ? ` Did you mean ${code(prefix + mistake.suggestion)}?`
      : '';
  const texts: Record<typeof mistake.kind, string> = {
    'unknown-command': `${typed} is not a command.${hint('/lathe ')} To ask for a change, write \`/lathe process <what to do>\`.`,
    ambiguous: `For the command, write ${code(`/lathe ${mistake.typed}`)}. To ask for a change, write \`/lathe process <what to do>\`.`,
    'hints-or-request':
      '`/lathe setup` works out how Lathe installs and tests this repository. If your words are hints for that, put a colon before them: `/lathe setup: <hints>`. To have something set up in the code, write `/lathe process <what to do>`.',
    'unknown-flag': `${typed} is not a flag.${hint()}`,
    'unknown-runner': `${typed} is not a runner.${hint()}`,
    'only-for-evals': `${typed} is only for \`/lathe eval\`.`,
    'bad-trials': `${typed} is not a number of trials. Give 1 to ${MAX_TRIALS}.`,
    'missing-value': `${typed} needs a value on the same line.`,
    'repeated-flag': `${typed} is given twice.`,
    'misplaced-flag': `If ${typed} is meant for Lathe, put it straight after the command. If it is part of the instructions, put it in backticks.`,
    'missing-text': `${typed} needs some words after it.`,
    'needless-text': `${typed} takes no instructions. Give them with \`/lathe steer\` once it is approved, or make a new request.`,
    'needless-value': `${typed} takes no value.`,
    'only-for-tasks': `${typed} takes no flags or instructions. Make a new request with \`/lathe process\`.`,
    'bad-budget': `${typed} is not a budget. Give dollars, as in \`--budget 2.50\`.`,
    'bad-model': `${typed} is not a model's name.`,
  };
  return `${texts[mistake.kind]} Nothing was started. \`/lathe help\` lists the commands.`;
}

export function nothingTo(action: string): string {
  const instead =
    action === 'steer' ? 'To make one, comment `/lathe process <text>`.' : '`/lathe status` lists them.';
  return `There is no request to ${action} here. ${instead}`;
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

export function alreadyAsked(intent: SubjectIntent): string {
  return `The label has already asked for this, as ${code(intent.id)}. Its status is: ${statusTitle(intent)}. To start over, comment ${code(`/lathe cancel ${intent.id}`)} first.`;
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
