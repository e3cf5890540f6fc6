import { type Command, Option } from 'commander';
import { type LocalCommands, wholeNumber, withAgentOptions, withSandboxOption } from './declare.ts';

/** As in lib/domain/outcome/evaluation.ts, which `--help` would have to load zod for. */
const [MODES, MOST_TRIALS] = [['plan', 'process'], 10];
const UNATTENDED = { isUnattended: true };

export function addLearningCommands(lathe: Command, { command, run }: LocalCommands): void {
  withAgentOptions(
    command(
      lathe,
      'learn',
      'propose skills from your local runs, or from a conversation',
      'learn',
      'learn session.jsonl',
    ),
    UNATTENDED,
  )
    .argument('[transcript]', 'a session of Claude Code’s, by its id or its file')
    .action((transcript, flags) =>
      run(async (at) => (await import('./task.ts')).learn(at, transcript, flags)),
    );

  const skills = command(
    lathe,
    'skills',
    'list the skills, with their use and their ledgers',
    'skills list',
    'skills show run-tests',
  );
  command(skills, 'list', 'list every skill, archived ones too', 'skills list --json')
    .option('--json', 'print a JSON array')
    .action((flags) => run(async (at) => (await import('./skills.ts')).list(at, flags)));
  command(skills, 'show', 'show one skill, its outcomes and its ledger', 'skills show run-tests')
    .argument('<name>', 'as `lathe skills list` shows it')
    .option('--json', 'print a JSON object')
    .action((name, flags) => run(async (at) => (await import('./skills.ts')).show(at, name, flags)));

  const evals = command(
    lathe,
    'eval',
    'try a harness on fixtures, or compare two',
    'eval list',
    'eval run pr-wc-basic',
    'eval harvest',
  );
  command(evals, 'list', 'list the fixtures', 'eval list --json')
    .option('--json', 'print a JSON array')
    .action((flags) => run(async (at) => (await import('./eval.ts')).list(at, flags)));
  withAgentOptions(
    command(
      evals,
      'run',
      'run fixtures with a harness, and with a baseline compare the two',
      'eval run pr-wc-basic --no-claude',
      'eval run pr-wc-basic --mode process --timeout 300',
      'eval run --baseline-ref lathe --candidate-ref lathe-skill/run-tests',
    ),
    UNATTENDED,
  )
    .argument('[fixtures...]', 'by default, the newest that count')
    .option('--candidate-ref <ref>', 'the harness to try; by default the control branch')
    .option('--baseline-ref <ref>', 'the harness to compare it with')
    .addOption(new Option('--mode <mode>', 'in place of each fixture’s own').choices(MODES))
    .option(
      '--trials <n>',
      'for each fixture and harness; by default 3 with a baseline, else 1',
      wholeNumber(MOST_TRIALS),
    )
    .option('--timeout <seconds>', 'for each agent', wholeNumber(86_400))
    .option('--no-claude', 'start no agent, and only set each fixture up')
    .action((names, flags) => run(async (at) => (await import('./eval.ts')).run(at, names, flags)));
  withSandboxOption(
    command(evals, 'harvest', 'make fixtures from the merged history', 'eval harvest --limit 50'),
  )
    .option('--limit <n>', 'how many of the newest changes to look at', wholeNumber(1000), 20)
    .action((flags) => run(async (at) => (await import('./eval.ts')).harvest(at, flags)));
}
