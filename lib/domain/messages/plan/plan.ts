import type { Plan } from '../../outcome/plan.ts';
import { codePoint } from '../../policy/policy-problem.ts';
import { shortSha } from '../text/format.ts';
import { code, cut, joined, list, paragraphs, plain } from '../text/markdown.ts';
import { quoted } from '../text/quoted.ts';

export const NO_SCOPE = 'The plan names no files, so it sets no scope.';

const MAX_BYTES = 30_000;
/** For each part of the prose. The first that lets the whole fit is taken. */
const ALLOWANCES = [12_000, 4000, 2000, 1000, 300, 0];
const LABEL_BYTES = 200;
const SHOWN_PROFILES = 20;
/** What a browser would hide, or would turn the text around for. */
const UNSEEN = /(?![\n\r\t])[\p{Cc}\p{Bidi_Control}]/gu;

/** For the status comment. The paths are a contract, so the prose gives way to them, and they are never cut. */
export function planMarkdown(plan: Plan): string {
  let markdown = '';
  for (const allowance of ALLOWANCES) {
    markdown = within(plan, allowance);
    if (Buffer.byteLength(markdown) <= MAX_BYTES) break;
  }
  return markdown;
}

/** For the agent's prompt and the approver: every word, and nothing escaped. */
export function planText(plan: Plan): string {
  const { workflow, profiles, files } = plan;
  const scope = list(files.map(({ path, change }) => `${code(revealed(path))}${change && `: ${change}`}`));
  return paragraphs(
    list([
      `Made for commit ${plan.headSha}`,
      ...(workflow ? [`Workflow: ${workflow.id}, version ${workflow.version}. ${workflow.reason}`] : []),
      `Verification: ${profiles.join(', ') || 'no profile'}`,
    ]),
    section('### Approach', plan.approach),
    section('### Steps', list(plan.steps, numbered)),
    section('### Files in scope', scope || NO_SCOPE),
    section('### Acceptance criteria', list(plan.acceptance)),
    section('### Risks', list(plan.risks)),
  );
}

export function revealed(text: string): string {
  return text.replace(UNSEEN, (character) => `<${codePoint(character)}>`);
}

function within(plan: Plan, allowance: number): string {
  const perFile = Math.floor(allowance / plan.files.length);
  const scope = plan.files.map(({ path, change }) => {
    const note = perFile >= 20 && inline(change, perFile);
    return `- ${code(revealed(path))}${note ? `: ${note}` : ''}`;
  });
  return paragraphs(
    allowance > 0 && plan.approach.trim() && quoted(plan.approach, allowance),
    section('**Steps**', items(plan.steps, allowance, numbered)),
    section('**Files in scope**', scope.join('\n') || NO_SCOPE),
    section('**Acceptance criteria**', items(plan.acceptance, allowance)),
    section('**Risks**', items(plan.risks, allowance)),
    method(plan, allowance),
  );
}

function method({ workflow, profiles, headSha }: Plan, allowance: number): string {
  const label = (text: string): string => code(cut(text, LABEL_BYTES));
  const reason = workflow && inline(workflow.reason, Math.min(allowance, 1000));
  const chosen = workflow && `${label(workflow.id)}, version ${workflow.version}${reason && `: ${reason}`}`;
  return paragraphs(
    `**Workflow** ${chosen ?? 'none'}`,
    `**Verification** ${profiles.slice(0, SHOWN_PROFILES).map(label).join(', ') || 'no profile'}`,
    `**Made for** ${code(shortSha(headSha))}`,
  );
}

function items(all: string[], allowance: number, mark: (index: number) => string = () => '- '): string {
  const lines: string[] = [];
  let left = allowance;
  for (const [index, item] of all.entries()) {
    if (left <= 0)
      return paragraphs(lines.join('\n'), `There is no room here for ${all.length - index} more.`);
    const line = mark(index) + inline(item, left);
    lines.push(line);
    left -= Buffer.byteLength(line);
  }
  return lines.join('\n');
}

/** One line of the agent's text. Only its code spans keep their form. */
function inline(text: string, maxBytes: number): string {
  const parts = cut(text.trim(), maxBytes).split(/(?<![^\s(])`([^`\n]+)`(?!`)/);
  return joined(parts.map((part, index) => (index % 2 === 1 ? code(part) : plain(part))));
}

function numbered(index: number): string {
  return `${index + 1}. `;
}

function section(heading: string, body: string): string {
  return body.trim() && `${heading}\n\n${body}`;
}
