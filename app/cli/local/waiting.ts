import { existsSync } from 'node:fs';
import { Control } from '../../../lib/local/clone/control.ts';
import { requireRunner } from '../../../lib/local/create/agent-choice.ts';
import type { CliContext } from '../../../lib/local/ports/ports.ts';
import { answered, approved, discardRun } from '../../../lib/local/runs/continuation.ts';
import { needsAgent, requireNoUnsavedWork, requireSavedWork } from '../../../lib/local/runs/killed-run.ts';
import { type SavedRun, SavedRuns } from '../../../lib/local/runs/saved-runs.ts';
import { recallDiff } from '../../../lib/task/pipeline/progress.ts';
import { UserError } from '../../../lib/util/user-error.ts';
import { runInteractively, type SandboxFlag } from './context.ts';
import { askToContinue, holdLines, showDiff } from './decisions.ts';
import { type ExitCode, UsageError } from './exit.ts';
import type { Invocation } from './invocation.ts';

/** `lathe publish`. With no terminal, the command itself is the approval. */
export function publish(at: Invocation, name: string, flag: SandboxFlag): Promise<ExitCode> {
  const { screen } = at;
  return resume(at, name, flag, async ({ project, runs, agent }, run) => {
    const outcome = run.report?.outcome;
    if (outcome?.kind === 'needs-input')
      throw new UserError(`This run waits for an answer. Give it with \`lathe answer ${name} "<text>"\`.`);
    if (outcome?.kind !== 'held') {
      await requireSavedWork(project, run);
      if (await needsAgent(project.clone, run)) await requireRunner(run.task.runner, agent);
      return run;
    }
    if (!screen.hasTerminal) return approved(project, run);
    screen.print(holdLines(outcome.hold).join('\n'));
    showDiff(screen, (await recallDiff(await runs.journal(run.task))) ?? '');
    return askToContinue(screen, project, run);
  });
}

/** `lathe answer` */
export function answer(at: Invocation, name: string, text: string, flag: SandboxFlag): Promise<ExitCode> {
  if (!text.trim()) throw new UsageError('The answer is empty. Give it in quotes, after the run.');
  return resume(at, name, flag, async ({ project, agent }, run) => {
    if (run.report?.outcome.kind !== 'needs-input')
      throw new UserError(`This run has asked nothing. \`lathe publish ${name}\` goes on with it.`);
    await requireRunner(run.task.runner, agent);
    return answered(project, run, text);
  });
}

/** `lathe discard` */
export async function discard({ place, screen }: Invocation, name: string): Promise<void> {
  const { clone } = await Control.open(place);
  const { task } = await discardRun(clone, name);
  screen.print(`Discarded ${task.runId} of ${task.source.subject}.`);
  const workspace = clone.workspaceOf(task.source.subject);
  if (existsSync(workspace)) screen.note(`${screen.path(workspace)} is still there, and safe to delete.`);
}

/** A run that began without a sandbox goes on without one. */
async function resume(
  at: Invocation,
  name: string,
  flag: SandboxFlag,
  next: (cli: CliContext, run: SavedRun) => Promise<SavedRun | undefined>,
): Promise<ExitCode> {
  const { clone } = await Control.open(at.place);
  const { task, sandbox } = await new SavedRuns(clone).named(name);
  return runInteractively(at, { sandbox: flag.sandbox && sandbox !== 'none' }, async (cli) => {
    await cli.resources.requireSubject(task.source.subject);
    await requireNoUnsavedWork(cli.project, task.source.subject);
    // Read again, since another command may have had it until now.
    return next(cli, await cli.runs.named(task.runId));
  });
}
