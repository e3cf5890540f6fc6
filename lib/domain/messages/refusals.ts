import type { ControlCommand } from '../commands/control.ts';
import type { Declined } from '../intent/declined.ts';
import type { SubjectIntent } from '../intent/intent.ts';
import type { Objection } from '../intent/objection.ts';
import { questionIdOf } from '../intent/questions.ts';
import { obstacleText, TOO_LONG } from '../steering/words.ts';
import { INSTRUCTION_BYTES } from './input.ts';
import { policyProblem, triedPolicyProblem } from './policy.ts';
import { answerCommand, person, statusTitle } from './status.ts';
import { dollars } from './text/format.ts';
import { code, cut, fenced, paragraphs } from './text/markdown.ts';

/** An objection, with what it is to. */
export type RefusedControl = Objection & {
  action: ControlCommand;
  intent: SubjectIntent;
  actor: string;
  isComment: boolean;
};

const NOTHING_TO_WORK_ON = {
  instructions:
    'This pull request has no description and no unresolved feedback, so say what to do: `/lathe process <instructions>`.',
  thread:
    'This thread has no first comment that the agent can be given. It may have been deleted, or edited after the command. Read it, and ask again or say what to do: `/lathe process <instructions>`.',
  'new feedback':
    'Lathe has answered all of the unresolved feedback, and nobody has replied since, so nothing was started. ' +
    'Reply in a thread and ask again, or say what to do: `/lathe process <instructions>`.',
  'failed checks':
    'No check has failed on the current commit. If one is still running, ask again when it has ended. Lathe sees a commit status only if the App has the permission `statuses: read`.',
};
const NO_BASE = 'The base branch has no commit to start from. Push one, then ask again.';

/** For GitHub and the API. */
export function refusalText(refused: Declined | RefusedControl): string {
  return 'declined' in refused ? declinedText(refused) : objectionText(refused);
}

/** A terminal has its own way to write a command, and a block of text. */
export function declinedText(
  why: Declined,
  { lathe = '/lathe', block = (text: string) => fenced(text) } = {},
): string {
  switch (why.declined) {
    case 'not a pull request':
      return `${code(`/lathe ${why.command}`)} needs a pull request. On an issue, use \`/lathe process\` or \`/lathe ask\`.`;
    case 'too long':
      return `The instructions are longer than ${INSTRUCTION_BYTES / 1000} kB, and an approver must be shown them whole. Shorten them, or put the long part in a file.`;
    case 'unusable policy':
      return policyProblem(why.trouble);
    case 'unusable policy on the head':
      return triedPolicyProblem(why.trouble);
    case 'settings too long':
      return 'This pull request’s settings are too long to be shown whole to an approver. Move the long commands into a script.';
    case 'budget above the limit':
      return `A budget of ${dollars(why.askedUsd)} is above the limit of ${dollars(why.limitUsd)} a run. Nothing was started.`;
    case 'runner not ready':
      return `${code(why.runner)} cannot run on this server, so nothing was started. Its operator can mend that:\n\n${block(why.problem)}`;
    case 'fork':
      return 'Lathe never learns from the runs on a fork’s pull request.';
    case 'closed':
      return `This ${why.isPullRequest ? 'pull request' : 'issue'} is closed. Reopen it, then ask again.`;
    case 'control branch':
      if (why.as === 'head')
        return 'This pull request comes from the control branch, to which Lathe pushes only its archive. Close it.';
      return why.as === 'base'
        ? `On a pull request against the control branch, use \`${lathe} process <instructions>\`, which runs the harness agent, or \`/lathe eval\`.`
        : 'The base branch is the control branch. To change the harness, comment `/lathe harness <prompt>`.';
    case 'not against the control branch':
      return '`/lathe eval` compares harnesses, so it needs a pull request against the control branch.';
    case 'no base branch':
      return why.isControlBranch
        ? `There is no harness to change yet. The first run creates it, so ask for one, such as with \`${lathe} ask\`.`
        : NO_BASE;
    case 'no default branch':
      return NO_BASE;
    case 'nothing to undo':
      return 'Lathe has no commit on this branch that is left to undo. Use `git revert` for any other.';
    case 'nothing to update':
      return 'This issue has no branch of Lathe’s yet, so there is nothing to merge the base into.';
    case 'linear history':
      return 'A ruleset requires linear history on this branch, so it takes no merge commit, and Lathe never force-pushes. Rebase it yourself.';
    case 'repository not ready':
      return paragraphs(
        'Nothing was started, since Lathe could not keep its work in this repository yet. Mend this, then ask again:',
        block(cut(why.blockers.join('\n\n'), 8000)),
      );
    case 'unreadable':
      return (
        `Lathe could not read the ${why.text} in time, so nothing was started. ` +
        'Long runs of brackets, quote marks or headings make Markdown slow to read: put them in a code block, ' +
        'and ask again. After two such texts, their author’s long ones are not read for a few minutes.'
      );
    case 'nothing to work on':
      return NOTHING_TO_WORK_ON[why.lacks];
    case 'learning is off':
      return 'The policy has `skills.learn: false`, so Lathe proposes no skills here.';
    case 'nothing to learn from':
      return 'There is no finished run here whose record Lathe still has. Ask again after one, such as of `/lathe process`.';
    case 'nothing to consolidate':
      return 'There are fewer than two skills to consolidate.';
    case 'too many open proposals':
      return why.problem;
    case 'cannot be evaluated':
      return paragraphs('The eval was not started:', block(cut(why.problem, 2000)));
  }
}

export function nameThePatch(id: string): string {
  return `A patch is waiting. Read it in the status comment, then approve it by name: ${code(`/lathe approve ${id}`)}.`;
}

function objectionText({ kind, reason, action, intent, actor, isComment }: RefusedControl): string {
  const id = code(intent.id);
  const how = isComment
    ? `comment ${answerCommand(intent)}`
    : `answer with the question_id ${questionIdOf(intent)}`;
  const notTaken = `so the agent was not given it. Read what it asks now, then ${how}.`;
  switch (kind) {
    case 'wrong-state':
    case 'lapsed':
      return `Cannot ${action} ${id}. Its status is: ${statusTitle(intent)}.`;
    case 'undeliverable':
      return obstacleText(intent);
    case 'unnamed-patch':
      return nameThePatch(intent.run?.gateId ?? '');
    case 'retried':
      return `${id} was already retried, as ${code(intent.retriedAs ?? '')}.`;
    case 'being-pushed':
      return 'The result is already being pushed, so it is too late to cancel.';
    case 'not-allowed':
      return action === 'approve'
        ? `${person(actor)}, that approval does not count: ${reason}.`
        : `${person(actor)}, only someone who could approve this request can ${action === 'steer' ? 'steer' : `${action} for`} it: ${reason}.`;
    case 'not-shown':
      return `That approval was written before Lathe had shown ${id}, so it does not count. Read the request, then approve again.`;
    case 'not-asked':
      return `That answer was written before ${id} asked its present question, so it does not count. Read the question, then answer again.`;
    case 'too-long':
      return action === 'steer' ? TOO_LONG : declinedText({ declined: 'too long' });
    case 'stale-answer':
      return `That answer is not for the open question, ${notTaken}`;
    case 'unnamed-answer':
      return `That answer names no question, and may be for one that has been answered, ${notTaken}`;
  }
}
