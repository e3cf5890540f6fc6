import { chooseRunner, requireRunner } from '../../../lib/local/create/agent-choice.ts';
import { beginRun } from '../../../lib/local/create/begin.ts';
import type { LocalRequest } from '../../../lib/local/create/request.ts';
import { needsTerminal, unattended } from '../../../lib/util/settings/runner-names.ts';
import { runInteractively, type SandboxFlag } from './context.ts';
import { type ExitCode, UsageError } from './exit.ts';
import type { Invocation } from './invocation.ts';
import { inFull, parseUpdate, parseWords } from './words.ts';

const ASK_THE_PERSON =
  'Review the harness with the person at the terminal. Read the latest runs, say what stands out, ' +
  'and ask what they want changed before you edit anything.';

interface Flags extends SandboxFlag, Pick<LocalRequest, 'runner' | 'model'> {
  budget?: number;
  fresh?: boolean;
  replies?: boolean;
}

/** `lathe task`, or with a mode `lathe plan` and `lathe process` */
export function task(
  at: Invocation,
  words: string[],
  flags: Flags,
  mode?: 'plan' | 'process',
): Promise<ExitCode> {
  return start(at, parseWords(mode ? inFull(mode, words) : words), flags);
}

/** `lathe update` */
export function update(at: Invocation, words: string[], flags: Flags): Promise<ExitCode> {
  return start(at, parseUpdate(words), flags);
}

/** `lathe harness` */
export async function harness(at: Invocation, flags: Flags & { prompt?: string }): Promise<ExitCode> {
  const runner = chooseRunner('harness', flags, await at.settings(), at.screen.hasTerminal);
  const prompt = flags.prompt?.trim();
  if (!prompt && !needsTerminal(runner))
    throw new UsageError(`The \`${runner}\` runner cannot ask you. Say what to look into, with --prompt.`);
  return start(at, { mode: 'harness', instructions: prompt || ASK_THE_PERSON }, flags);
}

/** `lathe setup`. A terminal runner gives no structured result. */
export async function setup(at: Invocation, words: string[], flags: Flags): Promise<ExitCode> {
  const runner = unattended(chooseRunner('setup', flags, await at.settings(), false));
  return start(at, { mode: 'setup', instructions: words.join(' ') }, { ...flags, runner });
}

/** `lathe learn` */
export async function learn(at: Invocation, transcript: string | undefined, flags: Flags): Promise<ExitCode> {
  const runner = unattended(chooseRunner('reflect', flags, await at.settings(), false));
  return start(at, { mode: 'reflect', instructions: '', transcript }, { ...flags, runner });
}

function start(at: Invocation, given: LocalRequest, flags: Flags): Promise<ExitCode> {
  const { runner, model, budget, fresh, replies } = flags;
  const request = {
    ...given,
    runner,
    model,
    budgetUsd: budget,
    isFresh: fresh,
    withholdsReplies: replies === false,
  };
  return runInteractively(at, flags, async ({ project, resources, agent }) => {
    const runner = chooseRunner(request.mode, request, project.settings, at.screen.hasTerminal);
    // A merge with no conflict needs no agent.
    if (request.mode !== 'update') await requireRunner(runner, agent);
    return beginRun(project, resources, request, runner);
  });
}
