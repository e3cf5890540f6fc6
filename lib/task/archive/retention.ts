import { z } from 'zod';

export const RUNS = '.lathe/runs';
export const PLANS = '.lathe/plans';
export const EVALS = '.lathe/evals';
export const INDEX = `${RUNS}/index.json`;

/** What the tip keeps. The rest stays in history. GitHub advises at most 3,000 entries in a folder. */
const KEPT = { subjects: 2000, snapshots: 20 };

/** Oldest first. The patterns keep an edited index from naming anything outside the archive. */
export const ArchiveIndex = z.object({
  schema_version: z.literal(1),
  subjects: z.array(z.string().regex(/^[\w-]+$/)),
  runs_with_source: z.array(z.string().regex(/^[\w-]+\/[\w-]+$/)),
});
export type ArchiveIndex = z.infer<typeof ArchiveIndex>;

export const EMPTY_INDEX: ArchiveIndex = { schema_version: 1, subjects: [], runs_with_source: [] };

export function planPath(subject: string, runId: string): string {
  return `${PLANS}/${subject}/${runId}.html`;
}

/** The index with one more run, and the paths that leave the tip to make room. */
export function admit(
  index: ArchiveIndex,
  run: { subject: string; runId: string; hasSource: boolean },
): { index: ArchiveIndex; evicted: string[] } {
  const folder = `${run.subject}/${run.runId}`;
  const subjects = [...index.subjects.filter((subject) => subject !== run.subject), run.subject];
  const withSource = [
    ...index.runs_with_source.filter((path) => path !== folder),
    ...(run.hasSource ? [folder] : []),
  ];
  return {
    index: {
      ...index,
      subjects: subjects.slice(-KEPT.subjects),
      runs_with_source: withSource.slice(-KEPT.snapshots),
    },
    evicted: [
      ...subjects
        .slice(0, -KEPT.subjects)
        .flatMap((subject) => [`${RUNS}/${subject}`, `${PLANS}/${subject}`]),
      ...withSource.slice(0, -KEPT.snapshots).map((path) => `${RUNS}/${path}/source`),
    ],
  };
}

/** The run whose `summary.json` this path is. */
export function runAt(path: string): { subject: string; runId: string } | undefined {
  const [, subject, runId] = /^\.lathe\/runs\/([\w-]+)\/([\w-]+)\/summary\.json$/.exec(path) ?? [];
  return subject && runId ? { subject, runId } : undefined;
}
