import { oneLine } from '../../../../lib/domain/messages/text/markdown.ts';
import type { Choices, TreeCheck } from '../../../../lib/domain/outcome/tree-check.ts';
import { readWorkingTree } from '../../../../lib/local/check/working-tree.ts';
import { Clone } from '../../../../lib/local/clone/clone.ts';
import { type LocalResources, openLocalResources } from '../../../../lib/local/ports/resources.ts';
import { type LocalRepository, openRepository } from '../../../../lib/local/project.ts';
import { checkTree, explainTree } from '../../../../lib/task/tree-check/check-tree.ts';
import { UserError } from '../../../../lib/util/user-error.ts';
import { cancelOnSignal } from '../../signals.ts';
import { EXIT, type ExitCode } from '../exit.ts';
import type { Invocation } from '../invocation.ts';
import type { Screen } from '../screen.ts';
import { printChoices, printResult, printTrouble } from './print.ts';
import { checkRecord, troubleRecord } from './record.ts';

interface Flags {
  explain?: boolean;
  json?: boolean;
  sandbox: boolean;
}

interface Checking {
  repository: LocalRepository;
  resources: LocalResources;
  screen: Screen;
  signal: AbortSignal;
}

const CODES: Record<TreeCheck['status'], ExitCode> = {
  passed: EXIT.done,
  failed: EXIT.failed,
  not_verified: EXIT.notVerified,
};

/** `lathe check` */
export async function check({ place, screen, settings }: Invocation, flags: Flags): Promise<ExitCode> {
  const clone = await Clone.find(place);
  if (!clone) throw new UserError('This folder is not in a git repository. Go to one, or run `git init`.');
  if (clone.cwd !== place.cwd)
    throw new UserError(
      'This is a task’s workspace. Go to your own checkout, or to one of the task’s branch.',
    );
  // An explanation runs nothing, so it is also given where no sandbox can start.
  const sandbox = flags.sandbox && !flags.explain;
  const repository = await openRepository(clone, await settings({ sandbox }), screen);
  const cancel = new AbortController();
  const release = cancelOnSignal(cancel, () => screen.note('Stopping. Ctrl-C again leaves at once.'));
  let resources: LocalResources | undefined;
  try {
    resources = await openLocalResources(repository, (error) => cancel.abort(error));
    return await checkWorkingTree({ repository, resources, screen, signal: cancel.signal }, flags);
  } catch (error) {
    if (!cancel.signal.aborted) throw error;
    return EXIT.canceled;
  } finally {
    screen.rest();
    await resources?.close();
    release();
  }
}

async function checkWorkingTree(checking: Checking, { explain, json }: Flags): Promise<ExitCode> {
  const { repository, resources, screen, signal } = checking;
  const { redactor } = repository;
  const found = await readWorkingTree(repository, { folder: resources.folder, isToRun: !explain });
  signal.throwIfAborted();
  if ('trouble' in found) {
    if (json) screen.json(troubleRecord(found.trouble));
    printTrouble(screen, found.trouble);
    return EXIT.usage;
  }
  const whole = (choices: Choices): Choices => ({
    ...choices,
    leftOut: [...choices.leftOut, ...found.leftOut],
  });
  const show = (choices: Choices): void => void (json || printChoices(screen, whole(choices)));
  if (explain) {
    const choices = await explainTree(found.tree, redactor);
    if (json) screen.json(checkRecord(whole(choices)));
    show(choices);
    return EXIT.done;
  }

  if (!resources.sandboxes.isIsolated)
    screen.warn(
      'There is no sandbox. The setup and the checks run as you, on a copy, and can reach any host.',
    );
  screen.step('Getting the programs');
  const result = await checkTree(
    {
      ...found.tree,
      signal,
      onLine: (line) => screen.step(`Running ${oneLine(redactor.redactQuickly(line).trim())}`),
    },
    { dependencyManager: resources.dependencyManager, redactor, onChosen: show },
  );
  if (json) screen.json(checkRecord(whole(result.choices), result));
  else printResult(screen, result);
  return CODES[result.status];
}
