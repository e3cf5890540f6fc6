import { randomUUID } from 'node:crypto';
import { open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { normalise } from '../../domain/commands/markdown-ranges.ts';
import { MAX_MESSAGES, MESSAGE_BYTES } from '../../domain/steering/message.ts';
import { OBSTACLES, type Obstacle } from '../../domain/steering/obstacle.ts';
import { TOO_LONG } from '../../domain/steering/words.ts';
import { ignoreMissing } from '../../util/files.ts';
import { needsTerminal } from '../../util/settings/runner-names.ts';
import { UserError } from '../../util/user-error.ts';
import type { Clone } from '../clone/clone.ts';
import { userName } from '../create/begin.ts';
import { POLL_MS, wasDelivered } from '../ports/inbox.ts';
import type { LocalProject } from '../project.ts';
import { isAtWork } from './killed-run.ts';
import { type SavedRun, SavedRuns, waitingFor } from './saved-runs.ts';

/** By its id or its subject, or else the only one that is at work. */
export async function runToSteer(clone: Clone, name: string | undefined): Promise<SavedRun> {
  const named = (await new SavedRuns(clone).all()).filter(
    ({ task }) => name === undefined || [task.runId, task.source.subject].includes(name),
  );
  const areAtWork = await Promise.all(named.map((run) => isAtWork(clone, run)));
  const [run, ...others] = named.filter((_, index) => areAtWork[index]);
  if (run && others.length === 0) return run;
  if (run) {
    const subjects = [run, ...others].map(({ task }) => task.source.subject).join(', ');
    throw new UserError(`Several agents are at work. Name one before the message: ${subjects}.`);
  }
  const asking = named.find((each) => waitingFor(each) === 'needs-input');
  if (asking) throw undelivered('asking', `Use \`lathe answer ${asking.task.runId} "<text>"\`.`);
  throw new UserError(
    `No agent is at work ${name ? `on ${name}` : 'here'}, so the message was not delivered. Give it to \`lathe task\`.`,
  );
}

/** Stores the message, and tells `onStored`. Resolves once the agent has it, or with false if the run stops first. */
export async function sendMessage(
  { clone, redactor }: LocalProject,
  run: SavedRun,
  typed: string,
  onStored: () => void,
): Promise<boolean> {
  const { task } = run;
  const text = normalise(typed).trim();
  if (Buffer.byteLength(text) > MESSAGE_BYTES) throw new UserError(TOO_LONG);
  if (needsTerminal(task.runner))
    throw new UserError('That agent is open in a terminal, so the message was not delivered. Type it there.');
  const later = 'Once the result is there, give it to `lathe task`.';
  if (task.mode === 'reflect' || task.continuation?.kind === 'publish') throw undelivered('no-agent', later);
  const inbox = new SavedRuns(clone).inbox(task);
  if ((await inbox.read()).length >= MAX_MESSAGES) throw undelivered('full', later);

  const sender = { id: randomUUID(), actor: await userName(clone), sentAt: new Date().toISOString() };
  const path = await inbox.add({ ...sender, text: await redactor.redact(text) }).catch(ignoreMissing);
  if (!path) throw undelivered('closed', later);
  const file = await open(path);
  onStored();
  try {
    while (!(await wasDelivered(file)) && (await isAtWork(clone, run))) await sleep(POLL_MS);
    return await wasDelivered(file);
  } finally {
    await file.close();
  }
}

function undelivered(obstacle: Obstacle, instead: string): UserError {
  return new UserError(`The message was not delivered to that run: ${OBSTACLES[obstacle]}. ${instead}`);
}
