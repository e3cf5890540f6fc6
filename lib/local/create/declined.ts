import type { Declined } from '../../domain/intent/declined.ts';
import { declinedText } from '../../domain/messages/refusals.ts';
import { dollars } from '../../domain/messages/text/format.ts';
import { UserError } from '../../util/user-error.ts';

/** Stops the command at a refusal, in the terminal's words. `number` is the pull request's. */
export function unlessDeclined<T extends object>(result: T | Declined, number?: number): T {
  if ('declined' in result) throw new UserError(terminalText(result, number));
  return result;
}

function terminalText(why: Declined, number: number | undefined): string {
  if (why.declined === 'budget above the limit')
    return `--budget can only lower the limit of ${dollars(why.limitUsd)}. That comes from limits.budget_usd in .github/lathe.yml, or LATHE_MAX_BUDGET_USD.`;
  if (why.declined === 'nothing to work on') {
    const cause =
      why.lacks === 'new feedback'
        ? 'All of the unresolved feedback is answered, and nobody has replied since.'
        : 'This pull request has no description and no unresolved feedback.';
    return `${cause} Say what to do: \`lathe task pr ${number} "<instructions>"\`.`;
  }
  return declinedText(why, { lathe: 'lathe', block: (text) => `\n${text}\n` });
}
