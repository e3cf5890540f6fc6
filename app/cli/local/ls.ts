import { dollars, moment } from '../../../lib/domain/messages/text/format.ts';
import { cut, oneLine } from '../../../lib/domain/messages/text/markdown.ts';
import { Control } from '../../../lib/local/clone/control.ts';
import { type Overview, overviewOf } from '../../../lib/local/runs/overview.ts';
import type { Invocation } from './invocation.ts';
import { columns, indented } from './layout.ts';
import type { Screen } from './screen.ts';

const NEWEST_RUNS = 10;
const TITLE_BYTES = 72;

/** `lathe ls` */
export async function ls(
  { place, screen }: Invocation,
  { all, json }: { all?: boolean; json?: boolean },
): Promise<void> {
  const overview = await overviewOf(await Control.open(place));
  if (json) return screen.json(overview);
  const runs = overview.runs.slice(0, all ? undefined : NEWEST_RUNS);
  const sections = Object.entries(sectionsOf(screen, { ...overview, runs })).filter(
    ([, rows]) => rows.length > 0,
  );
  for (const [index, [title, rows]] of sections.entries()) {
    screen.print(`${index > 0 ? '\n' : ''}${title}`, 'bold');
    screen.print(indented(columns(rows)));
  }
  const older = overview.runs.length - runs.length;
  if (older > 0) screen.note(`\n--all lists the ${older} older runs too.`);
  if (runs.length === 0) screen.note('\nNo run is archived yet.');
}

function sectionsOf(screen: Screen, overview: Overview): Record<string, string[][]> {
  const short = (text: string): string => cut(oneLine(text), TITLE_BYTES);
  return {
    Worktrees: overview.worktrees.map(({ kind, branch, path }) => [kind, branch ?? '-', screen.path(path)]),
    Branches: overview.branches.map((branch) => [branch]),
    Waiting: overview.waiting.map(({ run_id, subject, state, title }) => [
      run_id,
      subject,
      state,
      short(title),
    ]),
    Runs: overview.runs.map((run) => [
      moment(new Date(run.ended_at)),
      ...[run.run_id, run.subject, run.mode],
      run.outcome === 'pushed' && run.subject.startsWith('task-') ? 'committed' : run.outcome,
      run.cost_usd === null ? '-' : dollars(run.cost_usd),
      short(run.title),
    ]),
    Improvements: overview.improvements.map(({ id, hypothesis }) => [id, short(hypothesis)]),
  };
}
