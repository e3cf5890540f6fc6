import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { GivenThread } from '../../domain/feedback/reply.ts';
import { Episode } from '../../domain/outcome/episode.ts';
import { Plan } from '../../domain/outcome/plan.ts';
import { RunReport } from '../../domain/outcome/report.ts';
import { NO_SPENDING, Spending } from '../../domain/outcome/spending.ts';
import { Policy } from '../../domain/policy/policy.ts';
import type { Journal, Task } from '../../task/pipeline/task.ts';
import { ignoreMissing } from '../../util/files.ts';
import { LOCAL_RUNNER_NAMES } from '../../util/settings/runner-names.ts';
import { SANDBOX_NAMES } from '../../util/settings/sandbox-names.ts';
import { UserError } from '../../util/user-error.ts';
import type { Clone } from '../clone/clone.ts';
import { FileInbox } from '../ports/inbox.ts';
import { openJournal, writeWhole } from '../ports/journal.ts';

const text = z.string();
const Tip = z.object({ sha: text, branch: text });

const SavedTask: z.ZodType<Task> = z.object({
  runId: text,
  /** The number of the segment. */
  leg: z.number(),
  continuation: z
    .union([
      z.object({ kind: z.literal('work-on'), answer: text.optional() }),
      z.object({ kind: z.literal('publish'), approval: z.object({ digest: text, by: text }).optional() }),
    ])
    .optional(),
  mode: z.enum(['process', 'update', 'plan', 'harness', 'setup', 'reflect']),
  source: z.object({
    type: z.enum(['pr', 'issue', 'task']),
    id: text,
    subject: text,
    url: text,
    head: Tip.extend({ ref: text, isNew: z.boolean().optional() }),
    base: Tip,
    trunk: Tip,
    isFork: z.boolean(),
    isUnpublished: z.boolean().optional(),
    control: Tip.partial({ sha: true }),
  }),
  input: z.object({ instructions: text, title: text, text }),
  threads: z.array(GivenThread).optional(),
  plan: Plan.optional(),
  runner: z.enum(LOCAL_RUNNER_NAMES),
  model: text.optional(),
  limits: z.object({ budgetUsd: z.number(), timeoutMs: z.number(), patchBytes: z.number() }),
  policy: Policy,
  mayPushWorkflows: z.boolean(),
  keepsTranscripts: z.boolean(),
  requester: text,
  approver: text,
});

/** A local run, from its start until it is archived and waits for nobody. */
const SavedRun = z.object({
  schema_version: z.literal(1),
  task: SavedTask,
  /** What was typed, for `lathe retry`. */
  request: z
    .object({
      mode: z.enum(['process', 'update', 'plan', 'harness', 'setup']),
      on: z.object({ type: z.enum(['pr', 'issue']), number: z.number() }).optional(),
      instructions: text,
      model: text.optional(),
      budgetUsd: z.number().optional(),
      isFresh: z.boolean().optional(),
      withholdsReplies: z.boolean().optional(),
    })
    .optional(),
  /** The stopped run that this one replaces. With a `continuation`, it goes on from that one's segment `leg`. */
  retries: z.object({ runId: text, leg: z.number() }).optional(),
  sandbox: z.enum(SANDBOX_NAMES),
  /** In base64, by file name. */
  images: z.record(text, text),
  /** By path in `.lathe/`. */
  contextFiles: z.record(text, text).optional(),
  /** What a reflector reads: `handouts` are its context files. `isPersonal` is for a person's own conversation. */
  learning: z
    .object({ episodes: z.array(Episode), handouts: z.record(text, text), isPersonal: z.boolean() })
    .optional(),
  /** Over all segments. */
  spending: Spending,
  /** Of the present segment, once that has ended. */
  report: RunReport.optional(),
});
export type SavedRun = z.infer<typeof SavedRun>;

/** What a saved run waits for. `unfinished` is one that is running, or was stopped without warning. */
export type Waiting = 'held' | 'needs-input' | 'not-archived' | 'unfinished';

export function newRun(task: Task, sandbox: SavedRun['sandbox'], images: Record<string, Buffer>): SavedRun {
  const encoded = Object.entries(images).map(([name, bytes]) => [name, bytes.toString('base64')]);
  return { schema_version: 1, task, sandbox, images: Object.fromEntries(encoded), spending: NO_SPENDING };
}

export function waitingFor({ report }: SavedRun): Waiting | undefined {
  if (!report) return 'unfinished';
  if (report.outcome.kind === 'held' || report.outcome.kind === 'needs-input') return report.outcome.kind;
  return report.archival.kind === 'pending' ? 'not-archived' : undefined;
}

/** The runs that are not finished. They are in the clone's git directory, since a held patch is nowhere else. */
export class SavedRuns {
  readonly folder: string;

  constructor(clone: Clone, name = 'runs') {
    this.folder = clone.statePath(name);
  }

  async all(): Promise<SavedRun[]> {
    const ids = (await readdir(this.folder).catch(ignoreMissing)) ?? [];
    return (await Promise.all(ids.map((id) => this.find(id)))).filter((run) => run !== undefined);
  }

  /** By its id, or by its subject if it is the only one there. */
  async named(name: string): Promise<SavedRun> {
    const matches = (await this.all()).filter(({ task }) => [task.runId, task.source.subject].includes(name));
    const [run, other] = matches;
    if (run && !other) return run;
    if (!run) throw new UserError(`No run named ${name} is waiting here. \`lathe ls\` lists those that are.`);
    throw new UserError(
      `Several runs of ${name} are waiting. Name one: ${matches.map(({ task }) => task.runId).join(', ')}.`,
    );
  }

  save(run: SavedRun): Promise<void> {
    return writeWhole(join(this.folder, run.task.runId, 'run.json'), JSON.stringify(run));
  }

  journal({ runId, leg }: Pick<Task, 'runId' | 'leg'>): Promise<Journal> {
    return openJournal(join(this.folder, runId, `leg-${leg}`));
  }

  inbox({ runId, leg }: Pick<Task, 'runId' | 'leg'>): FileInbox {
    return new FileInbox(join(this.folder, runId, 'inbox'), leg);
  }

  forget({ runId }: Pick<Task, 'runId'>): Promise<void> {
    return rm(join(this.folder, runId), { recursive: true, force: true });
  }

  async find(id: string): Promise<SavedRun | undefined> {
    const path = join(this.folder, id, 'run.json');
    const json = await readFile(path, 'utf8').catch(ignoreMissing);
    try {
      return json === undefined ? undefined : SavedRun.parse(JSON.parse(json));
    } catch {
      throw new UserError(`${path} is damaged, or from a newer Lathe. Upgrade, or move its folder away.`);
    }
  }
}
