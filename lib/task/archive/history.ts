import { z } from 'zod';
import { planInPage } from '../../domain/messages/plan/page.ts';
import type { Plan } from '../../domain/outcome/plan.ts';
import { SkillUse } from '../../domain/outcome/skill-use.ts';
import type { GitDir } from '../../infra/git/git.ts';
import { listFolders } from '../../infra/git/listing.ts';
import { readFiles } from '../../infra/git/objects.ts';
import { parseJsonObject } from '../../util/json.ts';
import { planPath, RUNS, runAt } from './retention.ts';

/** What is read back of `summary.json`. */
const Summary = z.object({
  mode: z.string(),
  source: z.object({ title: z.string() }),
  outcome: z.object({ kind: z.string() }),
  runner: z.string(),
  cost: z.object({ usd: z.number().nullable() }),
  timings: z.object({ ended_at: z.iso.datetime() }),
  files: z.object({ total: z.number() }),
  verification: z.object({ status: z.string() }),
  skills: z.array(SkillUse).catch([]),
});

export type ArchivedRun = z.infer<typeof Summary> & { subject: string; runId: string };

const DELIVERED = ['pushed', 'already-applied', 'handed-over'];

/** The runs at a commit of the control branch, newest first. A folder in some other format is passed over. */
export async function archivedRuns(dir: GitDir, tip: string, subject?: string): Promise<ArchivedRun[]> {
  const subjects = subject
    ? [`${RUNS}/${subject}`]
    : (await listFolders(dir, tip, [RUNS])).map(({ name }) => name);
  const found = (await listFolders(dir, tip, subjects)).flatMap(({ name, id }) => {
    const run = runAt(`${name}/summary.json`);
    return run ? { run, id } : [];
  });
  const names = found.map(({ id }) => `${id}:summary.json`);
  const summaries = await readFiles(dir, names);
  return found
    .flatMap(({ run }, i) => {
      const summary = Summary.safeParse(parseJsonObject(new TextDecoder().decode(summaries[i]))).data;
      return summary ? { ...summary, ...run } : [];
    })
    .sort((a, b) => b.timings.ended_at.localeCompare(a.timings.ended_at));
}

/** The subject's newest plan, whoever made it, until a run has delivered a patch. */
export async function openPlanAt(dir: GitDir, tip: string, subject: string): Promise<Plan | undefined> {
  const latest = (await archivedRuns(dir, tip, subject)).find(
    ({ mode, outcome: { kind }, files }) =>
      kind === 'planned' || (mode === 'process' && DELIVERED.includes(kind) && files.total > 0),
  );
  if (latest?.outcome.kind !== 'planned') return undefined;
  const [page] = await readFiles(dir, [`${tip}:${planPath(subject, latest.runId)}`]);
  return planInPage(new TextDecoder().decode(page));
}
