import { COMMAND_SPECS } from '../../../domain/commands/table.ts';
import { type CommitFacts, commitMessage, commitText } from '../../../domain/messages/commit/message.ts';
import { messageNotes } from '../../../domain/messages/commit/notes.ts';
import { signOffIn } from '../../../domain/messages/commit/sign-off.ts';
import { pullTitle } from '../../../domain/messages/pull/title.ts';
import { paragraphs } from '../../../domain/messages/text/markdown.ts';
import type { Step } from '../../../infra/git/change.ts';
import { git } from '../../../infra/git/git.ts';
import { MODES } from '../modes.ts';
import { readConventions } from '../prepare/conventions.ts';
import { save, type Work } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';

/** The message as its approver is shown it: without the trailers, which will name that person too. */
export async function messageToApprove(
  step: Step,
  work: Work,
  task: Task,
  ports: TaskPorts,
): Promise<string> {
  const { subject, body } = commitText(await factsOf(step, work, task, ports));
  return ports.redactor.redact(paragraphs(subject, body));
}

/** The whole message. What the pull request and the result need to know of it is saved. */
export async function settleMessage(step: Step, work: Work, task: Task, ports: TaskPorts): Promise<string> {
  const { destination, redactor, journal } = ports;
  const { input, requester, continuation, policy } = task;
  const facts = await factsOf(step, work, task, ports);
  const text = commitText(facts);
  const [author, coAuthor] = [await destination.author(), await destination.coAuthor?.()];
  const signOff = signOffIn(input.instructions, { ...(coAuthor ?? author), login: requester });
  // A DCO check wants the author's sign-off, whoever else has given theirs.
  const signers = [(policy.commits.sign_off || signOff.own) && author, signOff.own].filter((each) => !!each);
  const patchApprover = continuation?.kind === 'publish' ? continuation.approval?.by : undefined;
  await save(journal, 'commit', {
    title: await redactor.redact(pullTitle(work.wording?.title, facts)),
    notes: messageNotes(text.leftOut, signOff.hasOthers),
  });
  return redactor.redact(commitMessage(text, { ...task, patchApprover, coAuthor, signers }));
}

async function factsOf({ merged }: Step, work: Work, task: Task, ports: TaskPorts): Promise<CommitFacts> {
  const { source, input, undoes, workflow, mode } = task;
  const merge = work.change?.merge;
  const isForIssue = source.type === 'issue' && MODES[mode].tree === 'code';
  return {
    style: (await readConventions(ports.mirror, source.trunk)).style,
    written: work.wording?.commitMessage,
    instructions: input.instructions,
    issue: isForIssue ? { number: source.id, title: input.title } : undefined,
    isForChecks: workflow === COMMAND_SPECS['fix-ci'].workflow,
    paths: work.files.first.map(({ path }) => path),
    merge: merged && merge ? { branch: merge.branch, into: source.head.branch } : undefined,
    reverts: undoes ? await revertedIn(undoes, ports) : undefined,
  };
}

async function revertedIn(sha: string, { mirror }: TaskPorts): Promise<CommitFacts['reverts']> {
  const [parents = '', subject = ''] = (await git(mirror, ['log', '-1', '--format=%P%n%s', sha])).split('\n');
  return { sha, subject, isMerge: parents.includes(' ') };
}
