import { normalise } from '../../../domain/commands/markdown-ranges.ts';
import { isConventional } from '../../../domain/messages/commit/style.ts';
import { code, cut, fenced, oneLine, paragraphs } from '../../../domain/messages/text/markdown.ts';
import { isOwnBranch } from '../../../domain/policy/policy-names.ts';
import { MODES } from '../modes.ts';
import { type Conventions, readConventions } from '../prepare/conventions.ts';
import type { Prepared } from '../prepare/prepared.ts';
import { readTemplates } from '../prepare/templates.ts';
import type { Work } from '../progress.ts';
import type { PullTemplate, Task, TaskPorts } from '../task.ts';

const SHOWN_SUBJECTS = 15;
const TEMPLATES_BYTES = 24_000;

/** What the brief says of the commit message, and of the pull request if Lathe writes that. */
export async function wordingNotes(
  task: Task,
  ports: TaskPorts,
  { prepared, soFar }: { prepared: Prepared; soFar: Work | undefined },
): Promise<string | undefined> {
  const { source } = task;
  const { endsAs, tree, mergesBase } = MODES[task.mode];
  if (endsAs) return undefined;
  if (mergesBase)
    return '## The commit\n\nLathe gives the merge its subject. In `commit_message`, say how you resolved it, and why.';
  const { commitMessage, title, description } = soFar?.wording ?? {};
  // A task on the user's own machine has no address, and ends in no pull request.
  const hasPull = Boolean(source.url) && !source.isFork && isOwnBranch(source.head.branch);
  return paragraphs(
    commitNotes(await readConventions(ports.mirror, source.trunk)),
    commitMessage &&
      `Your last message was this. Give one again, for all of the change:\n\n${fenced(commitMessage)}`,
    hasPull && tree === 'control' && !source.head.isNew && HYPOTHESIS_NOTE,
    hasPull &&
      tree === 'code' &&
      paragraphs(
        pullNotes(task),
        templateNotes(await readTemplates(source, ports, prepared.boundary.filter)),
        (title ?? description) &&
          `You last gave these. Give them again, true to the change as it now is:\n\n${fenced(paragraphs(title, description), 'markdown')}`,
      ),
  );
}

const HYPOTHESIS_NOTE =
  "Your `hypothesis` and `rollback` replace those in the pull request's description, so cover the whole branch.";

function commitNotes({ style, subjects, guides }: Conventions): string {
  const examples = subjects.slice(0, SHOWN_SUBJECTS).map((subject) => oneLine(normalise(subject)));
  return paragraphs(
    '## The commit',
    "Lathe makes one commit of all your edits, with your result's `commit_message`. Write it as this repository " +
      'does: a subject that says what changed, a blank line, and why. Do not retell the request or your steps. ' +
      'Add no trailer that names anyone, mention nobody, and close no other issue: write `Refs: #12`.',
    isConventional(style) && 'It uses Conventional Commits.',
    guides.length > 0 && `Follow what these say of commits: ${guides.map(code).join(', ')}.`,
    examples.length > 0 && `Recent subjects on the default branch:\n\n${fenced(examples.join('\n'))}`,
  );
}

function pullNotes({ source: { head, base } }: Task): string {
  return paragraphs(
    '## The title and description',
    "Give the pull request's `title`, in the style of a commit's subject, and its `description`: what a reviewer " +
      'needs to know, in Markdown without HTML. Tick only the boxes that are true. Leave out the line that closes ' +
      "the issue and Lathe's note on its checks, since Lathe adds those.",
    head.sha !== base.sha &&
      !head.isNew &&
      'They replace the present ones, so cover the whole branch, and not this turn alone. Keep the headings, and ' +
        'repeat word for word whatever is still true. Lathe keeps what people have edited. If you change no file, ' +
        'give them only if the request is about them.',
  );
}

function templateNotes(templates: PullTemplate[]): string | undefined {
  // An encrypted file is no template.
  const usable = templates.filter(({ text }) => text.trim() && !text.includes('\0'));
  if (usable.length === 0) return undefined;
  let room = TEMPLATES_BYTES;
  const shown = usable.map(({ name, text }) => {
    const part = room > 0 && cut(normalise(text).trim(), room, '\n… (cut short)');
    room -= Buffer.byteLength(text);
    return paragraphs(`### ${code(name)}`, part ? fenced(part, 'markdown') : 'Not shown, for lack of room.');
  });
  const which =
    usable.length > 1 ? 'the first of these templates, unless another fits better' : 'this template';
  return paragraphs(`Fill in ${which}. Do what its comments ask, and leave them out.`, ...shown);
}
