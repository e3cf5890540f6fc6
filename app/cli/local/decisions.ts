import { HOLD_RULES } from '../../../lib/domain/messages/result/outcome.ts';
import type { Hold } from '../../../lib/domain/outcome/outcome.ts';
import type { LocalProject } from '../../../lib/local/project.ts';
import { answered, approved } from '../../../lib/local/runs/continuation.ts';
import type { SavedRun } from '../../../lib/local/runs/saved-runs.ts';
import { indented, listed } from './layout.ts';
import type { Screen, Style } from './screen.ts';

const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan', d: 'bold' };

export function holdLines({ reasons, message }: Hold): string[] {
  const lines = reasons.flatMap(({ rule, paths }) => [HOLD_RULES[rule], ...listed(paths, String)]);
  return message ? [...lines, 'Its commit message:', indented(message)] : lines;
}

export function showDiff(screen: Screen, diff: string): void {
  screen.print('');
  for (const line of diff.trimEnd().split('\n')) screen.print(line, DIFF_STYLES[line.charAt(0)]);
}

/** The next segment of a run that waits for a person, if they decide now. Its patch or question has been shown. */
export async function askToContinue(
  screen: Screen,
  project: LocalProject,
  run: SavedRun,
): Promise<SavedRun | undefined> {
  const outcome = run.report?.outcome;
  if (outcome?.kind === 'held')
    return (await screen.confirm('\nPublish this patch?')) ? approved(project, run) : undefined;
  if (outcome?.kind !== 'needs-input') return undefined;
  const text = await screen.ask('\nYour answer, or Enter to answer later:');
  return text ? answered(project, run, text) : undefined;
}
