import type { Command } from 'commander';
import { localCommandsOn, withAgentOptions, withSandboxOption, withTaskOptions } from './declare.ts';
import type { Host } from './invocation.ts';
import { addLearningCommands } from './learning-commands.ts';

const RUN = 'its id or its subject, as `lathe ls` shows them';

/** Declares the commands alone. Each loads its code when it is run. */
export function addLocalCommands(lathe: Command, host: Host): { harness: Command } {
  const local = localCommandsOn(host);
  const { run } = local;
  const command = (usage: string, summary: string, ...examples: string[]): Command =>
    local.command(lathe, usage, summary, ...examples);

  command('init', 'set Lathe up in a repository, or start a project in an empty folder', 'init').action(() =>
    run(async (at) => (await import('./init.ts')).init(at)),
  );

  command(
    'check',
    'run setup and verification on the working tree, as a run would, with no agent',
    'check',
    'check --explain',
    'check --json | jq .status',
  )
    .option('--explain', 'only say what would run, and why')
    .option('--json', 'print everything as one JSON object')
    .option('--no-sandbox', 'let the commands reach all that you can; for macOS')
    .action((flags) => run(async (at) => (await import('./check/check.ts')).check(at, flags)));

  withTaskOptions(
    command(
      'task [words...]',
      'have an agent work on a pull request, an issue or your instructions',
      'task "Make wc count the last line"',
      'task pr 12',
      'task pr 12 "Only mend the failing test"',
      'task plan issue 7',
      'task process --runner codex-exec pr 12',
    ),
  )
    .usage('[options] [plan|process] <pr N | issue N | "instructions">')
    .action((words, flags) => run(async (at) => (await import('./task.ts')).task(at, words, flags)));

  for (const mode of ['plan', 'process'] as const) {
    const kind = mode === 'plan' ? 'pr ' : '';
    withTaskOptions(command(`${mode} [words...]`, `short for \`task ${mode} pr <n>\``, `${mode} ${kind}12`))
      .usage(`[options] ${kind}<n>`)
      .action((words, flags) => run(async (at) => (await import('./task.ts')).task(at, words, flags, mode)));
  }

  withAgentOptions(
    command(
      'update [words...]',
      'merge the base into a pull request; an agent resolves any conflict',
      'update 12',
      'update pr 12 "Keep our wording"',
    ),
  )
    .usage('[options] <n | pr N | issue N> ["instructions"]')
    .action((words, flags) => run(async (at) => (await import('./task.ts')).update(at, words, flags)));

  withAgentOptions(
    command(
      'setup [hints...]',
      'have an agent work out how to verify this repository, and prove that',
      'setup',
      'setup "The tests need Postgres"',
    ),
  ).action((words, flags) => run(async (at) => (await import('./task.ts')).setup(at, words, flags)));

  const harness = withAgentOptions(
    command(
      'harness',
      'have an agent improve what the task agents are told',
      'harness',
      'harness --runner claude-p-stream --prompt "Why did the last run fail?"',
    ),
  )
    .option('--prompt <text>', 'what to look into; needed with any runner but claude-tui')
    .action((flags) => run(async (at) => (await import('./task.ts')).harness(at, flags)));

  withSandboxOption(
    command('publish', 'approve a held patch, or finish a run that was cut short', 'publish pr-12'),
  )
    .argument('<run>', RUN)
    .action((name, flags) => run(async (at) => (await import('./waiting.ts')).publish(at, name, flags)));

  withSandboxOption(
    command('answer', 'answer an agent’s question, and let it go on', 'answer pr-12 "Use UTF-8"'),
  )
    .argument('<run>', RUN)
    .argument('<text...>', 'your answer')
    .action((name, words, flags) =>
      run(async (at) => (await import('./waiting.ts')).answer(at, name, words.join(' '), flags)),
    );

  command(
    'steer',
    'give a message to an agent that is at work',
    'steer "Leave the tests alone"',
    'steer pr-12 "Use UTF-8"',
  )
    .usage('[run] "<text>"')
    .argument('<text...>', 'your message, after the run if several are at work')
    .action((words) => run(async (at) => (await import('./steer.ts')).steer(at, words)));

  withAgentOptions(
    command('retry', 'go on after a cancel, a limit or a failure', 'retry', 'retry --budget 5 pr-12'),
  )
    .option('--fresh', 'start over, without the edits so far')
    .argument('[run]', 'its id or its subject; by default the one that stopped last')
    .action((name, flags) => run(async (at) => (await import('./retry.ts')).retry(at, name, flags)));

  command('discard', 'give up a run that waits, with its unpublished work', 'discard pr-12')
    .argument('<run>', RUN)
    .action((name) => run(async (at) => (await import('./waiting.ts')).discard(at, name)));

  command('ls', 'list worktrees, branches, runs and improvements', 'ls', "ls --json | jq '.runs[0]'")
    .option('--all', 'list every run, and not only the newest')
    .option('--json', 'print everything as one JSON object')
    .action((flags) => run(async (at) => (await import('./ls.ts')).ls(at, flags)));

  addLearningCommands(lathe, local);

  command('feature', 'make a worktree of your own, on the branch feature/<name>', 'feature dark-mode')
    .argument('<name>', 'such as dark-mode')
    .action((name) => run(async (at) => (await import('./feature.ts')).feature(at, name)));

  command(
    'migrate-gitignore',
    'untrack the agent files that the old develop/meta layout committed',
    'migrate-gitignore',
    'migrate-gitignore --yes .claude .lathe',
  )
    .argument('[paths...]', 'only the files at or below these')
    .option('-y, --yes', 'do not ask')
    .action((paths, flags) => run(async (at) => (await import('./migrate.ts')).migrate(at, paths, flags)));

  return { harness };
}
