import { citedFiles } from '../../../domain/messages/text/file-links.ts';
import type { CitedFiles } from '../../../domain/outcome/report.ts';
import { pathText } from '../../../infra/git/paths.ts';
import { listTree } from '../../../infra/git/trees.ts';
import { isOrdinaryWork } from '../modes.ts';
import type { Work } from '../progress.ts';
import type { Task, TaskPorts } from '../task.ts';

/** The files that the agent's words name, among those that it left. Only these are ever linked. */
export async function filesCitedIn(
  { agentSummary = '', findings = [], replies = [], change }: Work,
  { mode, source }: Task,
  { mirror, workspace }: TaskPorts,
): Promise<CitedFiles | undefined> {
  const text = [
    agentSummary,
    ...findings.map(({ detail }) => detail),
    ...replies.map(({ text }) => text),
  ].join('\n');
  // Most short summaries name no file, and need no listing.
  if (!isOrdinaryWork(mode) || !/[./]\w|`/.test(text)) return undefined;
  const paths = (await listTree(mirror, change?.after ?? source.head.sha)).map(({ path }) => pathText(path));
  return citedFiles(text, paths, workspace.sandbox.paths.workspace);
}
