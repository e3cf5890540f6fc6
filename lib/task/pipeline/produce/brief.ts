import { setupFailureText, unreadyText } from '../../../domain/messages/result/verification.ts';
import { cut, fenced, oneLine, paragraphs } from '../../../domain/messages/text/markdown.ts';
import type { Trials } from '../../../domain/outcome/trials.ts';
import type { SandboxPaths } from '../../../infra/sandbox/sandbox.ts';
import { specOf } from '../../../util/settings/runner-names.ts';
import type { Content } from '../../content/content.ts';
import type { Dependencies } from '../../dependencies/dependency-manager.ts';
import type { OfferedSkill } from '../../harness/materialise.ts';
import { instructionsInPrompt } from '../../instructions/given.ts';
import { HARNESS_SKILLS } from '../../instructions/harness-files.ts';
import { serviceNotes } from '../../services/notes.ts';
import { OUTPUT_BYTES } from '../codebase.ts';
import { MODES } from '../modes.ts';
import { contentNotes } from '../prepare/content.ts';
import type { Method, Prepared } from '../prepare/prepared.ts';
import type { Work } from '../progress.ts';
import { trialNotes } from '../setup/briefing.ts';
import { type MessageFacts, messageNotes } from '../steer/notes.ts';
import type { Task } from '../task.ts';
import { type RepairItems, repairNotes } from '../verify/repair-notes.ts';
import { verificationNotes } from '../verify/verification-notes.ts';
import { instructionNotes } from './instruction-notes.ts';
import { replyNotes } from './replies.ts';
import { retryNotes } from './retry.ts';

const CONFLICT_BYTES = 100_000;
const DESCRIPTION_BYTES = 200;
const SHOWN_ARTIFACTS = 50;

const TREE_NOTES = {
  code: [
    "Agent settings and the paths in `.latheignore` are left out, and edits to them are dropped. `.lathe/` is Lathe's: ignore what a check says of it.",
    'A new file that git ignores is left out of the patch, unless you `git add -f` it.',
  ],
  control: [
    "It is the control branch, without the runs' source snapshots. Edits outside `.lathe/harness/` are dropped.",
  ],
};

const PAUSE_NOTES = paragraphs(
  '## You were interrupted',
  'Lathe stopped you in the middle of this turn, through no fault of yours. Go on from where you were. ' +
    'The commands that you had running were killed, so the last one may be half done. ' +
    'Files outside the checkout are gone. Your summary must cover the whole turn.',
);

/** What is known once the workspace is ready. */
export interface BriefFacts {
  paths: SandboxPaths;
  prepared: Prepared;
  content: Content;
  method?: Method;
  dependencies?: Dependencies;
  /** Set in a round of repair. */
  failed?: RepairItems;
  /** What `/lathe setup` has tried so far. */
  trials?: Trials;
  /** How to word the commit and the pull request. */
  wording?: string;
  images: string[];
  listsSkills: boolean;
  answers?: Work['answers'];
  replies?: Work['replies'];
  messages?: MessageFacts;
  /** How the work that the agent goes on with had ended. */
  endedBefore?: Work['outcome'];
  /** Set when the agent resumes its conversation. */
  changedSince?: string;
  /** The agent goes on with a turn that was cut short. */
  wasPaused: boolean;
}

/** The prompt. Beyond `input.text`, which the approver was shown, it holds no words of the subject's author. */
export function brief(task: Task, facts: BriefFacts | undefined): string {
  const { source, input, mode } = task;
  const { briefing } = MODES[mode];
  const answers =
    facts?.answers?.map(({ question, answer }) => `You asked:\n${fenced(question)}\n\n${answer}`) ?? [];
  const conflicting = facts?.prepared.conflictingEdits;
  const images = facts?.images.map((path) => `- ${path}`).join('\n');
  return `${paragraphs(
    source.type === 'task' ? '# Task' : `# ${source.type === 'pr' ? 'Pull request' : 'Issue'} #${source.id}`,
    briefing,
    input.text,
    answers.length > 0 &&
      paragraphs('## The answer to your question', ...answers, 'Go on with the request above.'),
    facts?.messages && messageNotes(facts.messages),
    retryNotes(facts?.endedBefore),
    conflicting &&
      paragraphs(
        '## Edits to make again',
        'These edits of yours conflict with the branch as it is now, so the checkout lacks them.',
        fenced(cut(conflicting, CONFLICT_BYTES), 'diff'),
      ),
    facts?.trials && trialNotes(facts.trials),
    facts?.failed && repairNotes(facts.failed),
    facts?.wasPaused && PAUSE_NOTES,
    replyNotes(task, facts?.replies),
    facts?.listsSkills && skillIndex(facts.prepared.skills),
    facts?.method && workflowNotes(task, facts.method),
    facts?.method && verificationNotes(facts.method.checks),
    facts?.wording,
    facts?.dependencies && dependencyNotes(facts.dependencies),
    facts?.dependencies && serviceNotes(facts.dependencies.services, facts.dependencies.report.services),
    images && `## Images in that text\n\nLook at each of them.\n\n${images}`,
    facts?.changedSince !== undefined &&
      `## What changed on the branch since your last turn\n\n${fenced(facts.changedSince)}`,
    `## This checkout\n\n${checkoutNotes(task, facts?.prepared)}`,
    facts && contentNotes(facts.content),
    facts && MODES[mode].tree === 'code' && instructionNotes(task, facts.prepared),
    facts &&
      specOf(task.runner).findsInstructions &&
      instructionsInPrompt(facts.prepared.instructions, facts.paths),
  )}\n`;
}

/** Left to find a skill by themselves, agents often do not. */
function skillIndex(skills: OfferedSkill[]): string | undefined {
  if (skills.length === 0) return undefined;
  const groups = [...new Set(skills.map(({ category }) => category))].sort().map((category) => {
    const lines = skills
      .filter((skill) => skill.category === category)
      .map(
        ({ offeredAs, layer, description }) =>
          `- ${offeredAs} [${layer}]: ${cut(oneLine(description), DESCRIPTION_BYTES)}`,
      );
    return paragraphs(`### ${cut(oneLine(category), 64)}`, lines.sort().join('\n'));
  });
  return paragraphs(
    '## Skills',
    'Before you start, load each of these that fits the request, and no other. ' +
      `With no tool for that, read \`${HARNESS_SKILLS}/<name>/SKILL.md\`.`,
    ...groups,
  );
}

function workflowNotes({ plan }: Task, { workflows }: Method): string | undefined {
  if (workflows.length === 0) return undefined;
  const described = workflows.map(({ id, when, steps }) =>
    paragraphs(`### ${id}`, when, steps.map((step, i) => `${i + 1}. ${step}`).join('\n')),
  );
  const order = workflows.length > 1 ? 'Choose the one that fits, and follow it.' : 'Follow this one.';
  return paragraphs(
    '## Workflow',
    plan ? order : `${order} Name it in your result's \`plan\`.`,
    ...described,
  );
}

function dependencyNotes({ report, allowedHosts, artifacts }: Dependencies): string {
  return paragraphs(
    '## Dependencies and network',
    report.status === 'failed' && setupFailureText(report.failed, OUTPUT_BYTES),
    'commands' in report &&
      'Dependencies are installed. Verification installs its own from the manifests, so add one with the package manager.',
    unreadyText(report.unready ?? [], OUTPUT_BYTES),
    artifacts.length > 0 &&
      `A new file that matches one of these is left out of the patch, unless you \`git add -f\` it:\n\n${fenced([...new Set(artifacts)].slice(0, SHOWN_ARTIFACTS).join(' '))}`,
    allowedHosts.length > 0
      ? `You can reach only these hosts: ${allowedHosts.join(', ')}.`
      : 'You can reach no host.',
  );
}

function checkoutNotes({ mode, source: { head, base } }: Task, prepared: Prepared | undefined): string {
  const notes = [
    `It holds commit ${head.sha}.`,
    prepared?.holdsEarlierWork
      ? 'The edits that you have made so far are in it too.'
      : 'It is new: an edit from an earlier turn is in it only if it was pushed, and not undone since.',
    ...(head.sha === base.sha
      ? []
      : [
          `\`git diff ${base.sha}...${head.sha}\` shows the branch's own change.`,
          mergeNote(base.sha, prepared),
        ]),
    'It is a clone with the tags, and with the base under its own name. Only Lathe fetches and pushes.',
    ...TREE_NOTES[MODES[mode].tree],
  ];
  return notes.map((note) => `- ${note}`).join('\n');
}

function mergeNote(base: string, prepared: Prepared | undefined): string {
  if (prepared?.checkout.history?.merging)
    return `A merge of the base (${prepared.merged}) is in progress in it. Resolve each file that \`git status\` shows as unmerged, and \`git add\` or \`git rm\` it. Lathe makes the commit.`;
  return prepared?.merged
    ? `The merge of the base (${prepared.merged}) is committed in it. Resolve any conflict markers that are left.`
    : `If the request calls for the base's newer changes, \`git merge ${base}\` and resolve the conflicts. ` +
        'Lathe then makes a merge commit. It never force-pushes, so do not rebase or squash.';
}
