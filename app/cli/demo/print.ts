import { styleText } from 'node:util';
import { REVIEW_CHECK_NAME } from '../../../lib/domain/messages/independent-review.ts';
import type { CheckRun, SimulatedPullRequest } from '../../../lib/simulator/github/index.ts';

export function say(title: string, body?: string): void {
  const isPlain = !process.stdout.isTTY || Boolean(process.env.NO_COLOR);
  console.log(`\n${isPlain ? title : styleText('bold', title)}`);
  if (body) console.log(body.trimEnd().replace(/^/gm, '  │ ').replace(/ +$/gm, ''));
}

/** Gives a function that prints whatever is new on the pull request since it was last called. */
export function follow(pull: SimulatedPullRequest): () => void {
  const told = new Map<string, string>();
  function isNews(key: string, state: string): boolean {
    const isSame = (told.get(key) ?? '') === state;
    told.set(key, state);
    return !isSame;
  }
  return () => {
    const runs = pull.checkRuns.filter(({ name }) => name !== REVIEW_CHECK_NAME);
    for (const run of runs) if (isNews(`check ${run.id}`, checkLine(run))) say(checkLine(run));
    for (const comment of pull.comments) {
      const { id, author, body, edits, reactions } = comment;
      if (isNews(`comment ${id}`, body))
        say(`${author} ${edits.length > 0 ? 'edits its comment' : 'comments'}`, shown(comment));
      if (isNews(`reactions ${id}`, reactions.join())) say(`Lathe reacts with ${reactions.join(', ')}`);
    }
  };
}

function checkLine({ name, headSha, status, conclusion, title, actions }: CheckRun): string {
  const isOpen = conclusion === undefined || conclusion === 'action_required';
  const buttons = isOpen ? actions.map(({ label }) => ` [${label}]`).join('') : '';
  return `Check "${name}" on ${headSha.slice(0, 7)}: ${conclusion ?? status}. ${title}${buttons}`;
}

/** The links lead to the simulator, which has no pages. */
export function shown({ body }: { body: string }): string {
  return body.replace(/<!--.*?-->\n?|<\/?sub>/g, '').replace(/\[([^\]\n]+)\]\([^)]+\)/g, '$1');
}

export function isOver(status: { body: string }): boolean {
  return !/### Lathe: (Waiting for approval|Approved|Running)/.test(status.body);
}
