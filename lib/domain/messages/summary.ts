import { DEFAULT_COMMAND } from '../commands/table.ts';
import type { Intent } from '../intent/intent.ts';
import type { Operation, TaskPayload } from '../intent/payload.ts';
import { shortSha } from './text/format.ts';
import { oneLine } from './text/markdown.ts';

/** What an Intent asks for, as one line of plain text. */
export function summaryOf({ payload }: Intent): string {
  switch (payload.type) {
    case 'task':
      return taskSummary(payload);
    case 'publish':
      return `Push a held patch to ${payload.target.headBranch}`;
    case 'fleet':
      return operationSummary(payload.operation);
    case 'free-form':
      return payload.summary;
  }
}

function taskSummary({ command, input, direct, undoes }: TaskPayload): string {
  if (direct) return oneLine(direct.title);
  const about = undoes ? shortSha(undoes) : firstLine(input.instructions) || input.title;
  return oneLine(command === DEFAULT_COMMAND ? about : `${command}: ${about}`);
}

function operationSummary(operation: Operation): string {
  if (operation.name === 'reconcile-fleet') return 'Reconcile the fleet';
  const { sprite } = operation;
  if (operation.name === 'exec')
    return oneLine(`Run on ${sprite}: ${operation.command.replace(/\r?\n/g, ' ⏎ ')}`);
  return {
    create: `Create the Sprite ${sprite}`,
    tag: `Tag ${sprite}`,
    wake: `Wake ${sprite}`,
    sleep: `Put ${sprite} to sleep`,
    delete: `Delete the Sprite ${sprite}`,
    reconcile: `Reconcile ${sprite}`,
    'end-session': `End a session on ${sprite}`,
  }[operation.name];
}

/** The first that has a word, and is not a code fence. */
export function firstLine(text: string): string {
  return (
    text
      .split(/[\r\n]/)
      .find((line) => /[\p{L}\p{N}]/u.test(line) && !/^\s*(```|~~~)/.test(line))
      ?.trim() ?? ''
  );
}
