import { createHash } from 'node:crypto';
import { z } from 'zod';
import { parseJsonObject } from '../../../util/json.ts';
import { Plan } from '../../outcome/plan.ts';
import { moment } from '../text/format.ts';
import { escaped, lineHtml, proseHtml } from './html.ts';
import { NO_SCOPE } from './plan.ts';
import { PLAN_STYLE } from './style.ts';

interface AboutPlan {
  title: string;
  subject: string;
  createdAt: Date;
  /** `proposed` is ahead of the work. `recorded` is what a run without a plan says that it followed. */
  status: 'proposed' | 'recorded';
}

const STATUS = {
  proposed: { label: 'Proposed plan', scope: 'A patch that goes outside these is held for approval.' },
  recorded: { label: 'Recorded plan', scope: 'The run had no plan to follow, and made this one itself.' },
};

const STYLE_HASH = createHash('sha256').update(PLAN_STYLE).digest('base64');
const CSP = `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; base-uri 'none'; form-action 'none'`;

/** One file that loads nothing and runs nothing. */
export function planPage(plan: Plan, about: AboutPlan): string {
  const { label, scope } = STATUS[about.status];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${CSP}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${label}: ${escaped(about.title)}</title>
<style>${PLAN_STYLE}</style>
<script type="application/json" id="lathe-plan">${embedded(plan, about)}</script>
</head>
<body>
<main>
<header>
<p>${label} for ${escaped(about.subject)}</p>
<h1>${escaped(about.title)}</h1>
${metadata(plan, about)}
</header>
${[
  section('Approach', proseHtml(plan.approach)),
  section('Steps', list('ol', plan.steps)),
  section('Files in scope', fileTable(plan.files, scope)),
  section('Acceptance criteria', list('ul', plan.acceptance)),
  section('Risks', list('ul', plan.risks)),
].join('')}<footer>An agent wrote this plan, and Lathe laid it out.</footer>
</main>
</body>
</html>
`;
}

/** The plan that a page holds, unless it was edited beyond reading. */
export function planInPage(page: string): Plan | undefined {
  const data = /<script type="application\/json" id="lathe-plan">([^<]*)/.exec(page)?.[1];
  return z.object({ plan: Plan }).safeParse(parseJsonObject(data ?? '')).data?.plan;
}

/** Without a `<`, nothing in the data can end its element. */
function embedded(plan: Plan, { title, subject, createdAt, status }: AboutPlan): string {
  const data = { schema_version: 1, title, subject, status, created_at: createdAt.toISOString(), plan };
  return JSON.stringify(data, null, 2).replaceAll('<', '\\u003c');
}

function metadata({ workflow, profiles, headSha, runId }: Plan, { createdAt }: AboutPlan): string {
  const rows = [
    ['Workflow', workflow ? `${code(workflow.id)}, version ${workflow.version}` : 'None'],
    ['Source', workflow && code(workflow.source)],
    ['Chosen because', workflow && lineHtml(workflow.reason)],
    ['Verification', profiles.map(code).join(', ') || 'No profile'],
    ['Commit', code(headSha)],
    ['Run', code(runId)],
    ['Created', moment(createdAt)],
  ];
  const shown = rows.map(([name, value]) => (value ? `<dt>${name}</dt><dd>${value}</dd>\n` : ''));
  return `<dl>\n${shown.join('')}</dl>`;
}

function fileTable(files: Plan['files'], note: string): string {
  if (files.length === 0) return `<p class="note">${NO_SCOPE}</p>`;
  const rows = files.map(
    ({ path, change }) => `<tr><td>${code(path)}</td><td>${lineHtml(change)}</td></tr>\n`,
  );
  const head = '<thead><tr><th>Path</th><th>Change</th></tr></thead>';
  return `<p class="note">${note}</p>\n<table>${head}<tbody>\n${rows.join('')}</tbody></table>`;
}

function list(tag: 'ol' | 'ul', items: string[]): string {
  const rows = items.map((item) => `<li>${lineHtml(item)}</li>\n`).join('');
  return rows && `<${tag}>\n${rows}</${tag}>`;
}

function section(heading: string, body: string): string {
  return body && `<section>\n<h2>${heading}</h2>\n${body}\n</section>\n`;
}

function code(text: string): string {
  return `<code>${escaped(text)}</code>`;
}
