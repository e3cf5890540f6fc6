import { git } from '../git/git.ts';
import type { Mirror } from '../git/mirror.ts';
import { skillsLoadedBy } from '../harness/skill-use.ts';
import type { AgentRequest, AgentRun } from '../runners/agent.ts';
import { type Prepared, prepare } from './prepare.ts';
import { recall, recallConversation, save, type Work } from './progress.ts';
import { Interruption, type Task, type TaskPorts } from './task.ts';
import { type TaskFiles, taskFiles } from './task-files.ts';

export interface Session {
  run: AgentRun;
  prepared: Prepared;
  files: TaskFiles;
  answers: Work['answers'];
  skillsUsed: string[];
  agentMs: number;
}

/** Fills the workspace, and runs the agent in it until it ends. `before` is work that it goes on with. */
export async function runSession(
  task: Task,
  ports: TaskPorts,
  { mode, before }: { mode: AgentRequest['mode']; before: Work | undefined },
): Promise<Session> {
  const { journal, workspace, mirror, signal } = ports;
  const prepared = await prepare(task.source, mirror, before?.change);
  const memory = task.isFresh ? undefined : await ports.memory?.recall();
  const answers = answersSoFar(task, before);
  const ownConversation =
    ports.earlier && !task.isFresh ? await recallConversation(ports.earlier) : undefined;
  const imageFiles = Object.entries((await ports.images?.()) ?? {}).map(
    ([name, bytes]) => [`images/${name}`, bytes] as const,
  );
  const images = imageFiles.map(([name]) => `.lathe/${name}`);
  const files = taskFiles(task, {
    path: workspace.pathInSandbox(prepared.checkout),
    prepared,
    images,
    answers,
    changedSince: memory && (await changedSince(mirror, memory.headSha, task.source.head.sha)),
  });
  const box = await workspace.lend(prepared.checkout, { ...files, ...Object.fromEntries(imageFiles) });

  const starts = (await recall(journal, 'starts')) ?? 0;
  await save(journal, 'starts', starts + 1);
  const skills: string[] = [];
  const startedAt = Date.now();
  const run = await ports.runAgent({
    runner: task.runner,
    model: task.model,
    mode,
    prompt: files['brief.md'],
    images,
    conversation: ownConversation ?? memory?.conversation,
    box,
    meter: ports.meter,
    timeoutMs: task.limits.timeoutMs,
    signal,
    onEvent: (event) => skills.push(...skillsLoadedBy(event)),
  });
  if (run.ending.kind !== 'finished' && signal.reason instanceof Interruption) {
    // An orderly stop is no crash, and no failure even if its signal reached the agent first.
    await save(journal, 'starts', starts);
    throw signal.reason;
  }
  return { run, prepared, files, answers, skillsUsed: [...new Set(skills)], agentMs: Date.now() - startedAt };
}

function answersSoFar({ continuation }: Task, before: Work | undefined): Work['answers'] {
  const answer = continuation?.kind === 'work-on' ? continuation.answer : undefined;
  if (answer === undefined || before?.outcome?.kind !== 'needs-input') return before?.answers;
  const { question, choices } = before.outcome;
  return [...(before.answers ?? []), { question: [question, ...choices].join('\n- '), answer }];
}

/** File names only: commit messages are text that no approver was shown. */
async function changedSince(mirror: Mirror, then: string, now: string): Promise<string> {
  if (then === now) return 'Nothing: the branch is at the same commit.';
  const stat = git(mirror, ['diff-tree', '-r', '--stat=200', '--stat-count=100', then, now]);
  return stat.then(
    (files) => `${then}..${now}\n${files}`,
    () => 'The history was rewritten, so any file may differ.',
  );
}
