import { type Command, InvalidArgumentError, Option } from 'commander';
import { parseDollars } from '../../../lib/domain/messages/text/format.ts';
import { LOCAL_RUNNER_NAMES, MODEL_NAME, RUNNER_NAMES } from '../../../lib/util/settings/runner-names.ts';
import { EXIT } from './exit.ts';
import type { Handler, Host } from './invocation.ts';

const GROUP = 'In your own repository, with no server:';

/** What declares and runs the local commands of one process. */
export interface LocalCommands {
  command(parent: Command, usage: string, summary: string, ...examples: string[]): Command;
  run(work: Handler): Promise<void>;
}

export function localCommandsOn(host: Host): LocalCommands {
  return {
    command(parent, usage, summary, ...examples) {
      const command = parent.command(usage).description(summary);
      return withShortErrors(command, pathOf(command))
        .exitOverride(({ exitCode }) => host.exit(exitCode && EXIT.usage))
        .helpGroup(parent.parent ? 'Commands:' : GROUP)
        .addHelpText('after', ['\nExamples:', ...examples.map((example) => `  lathe ${example}`)].join('\n'));
    },
    async run(work) {
      host.exitCode = await (await import('./invocation.ts')).invoke(host, work);
    },
  };
}

/** A wrong command line gets one line. */
export function withShortErrors(command: Command, name: string): Command {
  const oneLine = (text: string): string =>
    text
      .replace(/^error: /, '')
      .trim()
      .replaceAll('\n', ' ');
  return command.showHelpAfterError(false).configureOutput({
    outputError: (text, write) => write(`lathe: ${oneLine(text)} (see \`${name} --help\`)\n`),
  });
}

export function withTaskOptions(command: Command): Command {
  return withAgentOptions(command)
    .option('--fresh', 'go without an earlier plan')
    .option('--no-replies', 'print the replies to review threads, and post none');
}

export function withAgentOptions(command: Command, { isUnattended = false } = {}): Command {
  const runner = isUnattended
    ? new Option('--runner <name>', 'the agent; by default claude-p-stream').choices(RUNNER_NAMES)
    : new Option('--runner <name>', 'the agent; by default claude-tui, or claude-p-stream in a pipe').choices(
        LOCAL_RUNNER_NAMES,
      );
  return withSandboxOption(
    command
      .addOption(runner)
      .option('--model <name>', 'the model for that runner', parseModel)
      .option('--budget <usd>', 'the most that it may spend', parseBudget),
  );
}

export function withSandboxOption(command: Command): Command {
  return command.option(
    '--no-sandbox',
    'let the agent reach all that you can; for your own login, and for macOS',
  );
}

function parseModel(typed: string): string {
  if (MODEL_NAME.test(typed)) return typed;
  throw new InvalidArgumentError('Give a name such as sonnet.');
}

function parseBudget(typed: string): number {
  const usd = parseDollars(typed.normalize('NFKC'));
  if (usd) return usd;
  throw new InvalidArgumentError('Give dollars, such as 1.50.');
}

export function wholeNumber(most: number): (typed: string) => number {
  return (typed) => {
    const number = Number(typed.normalize('NFKC'));
    if (Number.isInteger(number) && number >= 1 && number <= most) return number;
    throw new InvalidArgumentError(`Give a whole number from 1 to ${most}.`);
  };
}

function pathOf(command: Command): string {
  return command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();
}
