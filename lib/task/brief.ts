import { cut, fenced, paragraphs } from '../messages/markdown.ts';
import { MODES } from './modes.ts';
import type { Prepared } from './prepare.ts';
import type { Work } from './progress.ts';
import type { Task } from './task.ts';

/** More would crowd out the request. */
const GUIDANCE_CHARACTERS = 40_000;
const CONFLICT_BYTES = 100_000;

/** What is known once the workspace is ready. */
export interface Setting {
  path: string;
  prepared: Prepared;
  images: string[];
  answers?: Work['answers'];
  /** Set when the agent resumes its conversation. */
  changedSince?: string;
}

/** The prompt. Beyond `input.text`, which the approver was shown, it holds no words of the subject's author. */
export function brief(task: Task, setting: Setting | undefined): string {
  const { source, input, mode } = task;
  const { briefing } = MODES[mode];
  const answers =
    setting?.answers?.map(({ question, answer }) => `You asked:\n${fenced(question)}\n\n${answer}`) ?? [];
  const conflicting = setting?.prepared.conflictingEdits;
  const images = setting?.images.map((path) => `- ${path}`).join('\n');
  return `${paragraphs(
    `# ${source.type === 'pr' ? 'Pull request' : 'Issue'} #${source.id}`,
    briefing,
    input.text,
    answers.length > 0 &&
      paragraphs('## The answer to your question', ...answers, 'Go on with the request above.'),
    conflicting &&
      paragraphs(
        '## Edits to make again',
        'These edits of yours conflict with the branch as it is now, so the checkout lacks them.',
        fenced(cut(conflicting, CONFLICT_BYTES), 'diff'),
      ),
    images && `## Images in that text\n\nLook at each of them.\n\n${images}`,
    setting?.changedSince !== undefined &&
      `## What changed on the branch since your last turn\n\n${fenced(setting.changedSince)}`,
    `## This checkout\n\n${checkoutNotes(task, setting?.prepared.holdsEarlierWork ?? false)}`,
    ...guidance(setting?.prepared.guidance ?? new Map()),
  )}\n`;
}

function checkoutNotes({ source: { head, base } }: Task, holdsEarlierWork: boolean): string {
  const notes = [
    `It holds commit ${head.sha}.`,
    holdsEarlierWork
      ? 'The edits that you made before you asked are in it too.'
      : 'It is new: an edit from an earlier turn is in it only if it was pushed, and not undone since.',
    ...(head.sha === base.sha
      ? []
      : [`\`git diff ${base.sha}...${head.sha}\` shows the branch's own change.`]),
    "Agent settings and the paths in `.latheignore` are left out. CLAUDE.md and AGENTS.md are Lathe's. Edits to any of these are dropped.",
    'Submodules are empty. Git LFS files are pointers, and edits to their contents are dropped.',
  ];
  return notes.map((note) => `- ${note}`).join('\n');
}

function guidance(files: Map<string, string>): string[] {
  // Often one file is a link to the other.
  const distinct = [...files].filter(
    ([, text], i, all) => all.findIndex(([, other]) => other === text) === i,
  );
  return distinct.map(([name, text]) => {
    const shown =
      text.length > GUIDANCE_CHARACTERS ? `${text.slice(0, GUIDANCE_CHARACTERS)}\n(cut short)` : text;
    return `## The project's own ${name}\n\n${fenced(shown)}`;
  });
}
