import type { RunReport } from '../../outcome/report.ts';
import type { Cause, UnreadInstruction } from '../../outcome/unread-instruction.ts';
import { bullets, code, cut } from '../text/markdown.ts';

export const CAUSES: Record<Cause, string> = {
  missing: 'leads to no file',
  outside: 'leads out of the repository',
  submodule: 'leads into a submodule',
  loop: 'leads in a circle',
  filtered: 'is a filtered path',
  'too-deep': 'is more than five imports deep',
  'too-large': 'is too large',
  encrypted: 'is encrypted with git-crypt',
  lfs: 'is in Git LFS',
  binary: 'is not UTF-8 text. Save it as UTF-8',
  'not-utf-8': 'is not UTF-8. Save it as UTF-8',
  empty: 'is empty',
  link: 'is a link or a submodule, which Lathe does not follow on the control branch',
};

export function unreadInstructionsText(
  { unreadInstructions: problems }: RunReport,
  shown: number,
): string | undefined {
  const line = (problem: UnreadInstruction): string => sentence(problem, code);
  return (
    problems &&
    `**Instructions that could not be read**\n\n${bullets({ ...problems, first: problems.first.slice(0, shown) }, line)}`
  );
}

/** As plain text. */
export function unreadInstructionNotes({ unreadInstructions }: RunReport): string[] {
  const { first = [], total = 0 } = unreadInstructions ?? {};
  return [
    ...first.map((problem) => `An instruction could not be read: ${sentence(problem, String)}.`),
    ...(total > first.length ? [`Nor could ${total - first.length} more.`] : []),
  ];
}

function sentence({ path, imports, because }: UnreadInstruction, name: (path: string) => string): string {
  const which = imports ? ` imports ${name(cut(imports, 200))}, which` : '';
  return `${name(cut(path, 200))}${which} ${CAUSES[because]}`;
}
