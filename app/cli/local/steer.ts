import { normalise } from '../../../lib/domain/commands/markdown-ranges.ts';
import { openProject } from '../../../lib/local/project.ts';
import { runToSteer, sendMessage } from '../../../lib/local/runs/steer.ts';
import { isSteerable } from '../../../lib/util/settings/runner-names.ts';
import { UserError } from '../../../lib/util/user-error.ts';
import { UsageError } from './exit.ts';
import type { Invocation } from './invocation.ts';

/** An id or a subject, as `lathe ls` shows them. */
const RUN = /^(?:run_\S+|(?:pr|issue)-\d+|task-\S+)$/;

/** `lathe steer` */
export async function steer({ place, screen, settings }: Invocation, words: string[]): Promise<void> {
  const name = RUN.exec(words[0] ?? '')?.[0];
  const text = words.slice(name ? 1 : 0).join(' ');
  if (!normalise(text).trim()) throw new UsageError('The message is empty. Give it in quotes.');
  const project = await openProject(place, await settings(), screen);
  const run = await runToSteer(project.clone, name);
  const { runId, runner, source } = run.task;
  const when = isSteerable(runner) ? '' : ` ${runner} takes messages only between turns.`;
  const onStored = (): void =>
    screen.note(`Sent. Waiting for the agent to get it, which Ctrl-C does not undo.${when}`);
  if (await sendMessage(project, run, text, onStored))
    return screen.print(`Delivered to the agent on ${source.subject}.`);
  throw new UserError(
    `Not delivered: ${runId} stopped first. The agent gets the message if you go on with \`lathe answer\` or \`lathe retry\`.`,
  );
}
