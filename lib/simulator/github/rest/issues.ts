import { unprocessable, Violation } from '../http/exchange.ts';
import { announceIssue, ensureLabel, type NewLabel } from '../issues.ts';
import { issueJson, labelJson } from '../json/issues.ts';
import { findLabel } from '../state.ts';
import { authenticateInstallation, type Call, type Reply, type Routes, repositoryOf } from './call.ts';
import { issueInPath } from './comments.ts';
import { inMediaType } from './text.ts';

function labelProblem({ name, color = 'ededed', description = '' }: NewLabel): string | undefined {
  if (name.trim() === '' || [...name].length > 50) return 'name must have 1 to 50 characters';
  if (!/^[0-9a-f]{6}$/i.test(color)) return 'color must be six hexadecimal digits';
  return [...description].length > 100 ? 'description is too long (maximum is 100 characters)' : undefined;
}

export const issueRoutes = {
  'issues/get'(call: Call): Reply {
    const [, issue] = issueInPath(call, 'read');
    return { body: inMediaType(call, issueJson(call.world, repositoryOf(call, 'metadata', 'read'), issue)) };
  },

  /** Makes those that the repository lacks. */
  'issues/add-labels'(call: Call): Reply {
    const { world } = call;
    const [, issue] = issueInPath(call, 'write');
    const repository = repositoryOf(call, 'metadata', 'read');
    const sender = authenticateInstallation(call).login ?? world.botLogin;
    for (const name of (call.body as { labels: string[] }).labels) {
      const problem = labelProblem({ name });
      if (problem) throw new Violation(422, `Validation Failed: ${problem}`);
      const label = ensureLabel(world, repository, { name });
      if (issue.labels.includes(label)) continue;
      issue.labels.push(label);
      const more = { label: labelJson(world, repository, label) };
      void announceIssue(call, repository, issue, 'labeled', sender, more);
    }
    return { body: issue.labels.map((label) => labelJson(world, repository, label)) };
  },

  'issues/create-label'(call: Call): Reply {
    const repository = repositoryOf(call, 'issues', 'write');
    const wanted = call.body as NewLabel;
    const problem = labelProblem(wanted);
    if (problem) throw new Violation(422, `Validation Failed: ${problem}`);
    if (findLabel(repository, wanted.name))
      throw unprocessable({ resource: 'Label', code: 'already_exists', field: 'name' });
    const label = ensureLabel(call.world, repository, wanted);
    return { status: 201, body: labelJson(call.world, repository, label) };
  },
} satisfies Routes;
