import { unprocessable } from '../http/exchange.ts';
import { pullJson } from '../json/pulls.ts';
import { allows } from '../tokens.ts';
import { authenticateInstallation, type Call, pullOf, type Reply, type Routes } from './call.ts';

const NO_COLLABORATOR = 'Reviews may only be requested from collaborators.';

export const reviewRequestRoutes = {
  /** One that GitHub refuses makes it refuse them all. The webhook for this is not simulated. */
  async 'pulls/request-reviewers'(call: Call): Promise<Reply> {
    const [repository, pull] = pullOf(call, 'write');
    const sent = call.body as { reviewers?: string[]; team_reviewers?: string[] };
    const { reviewers = [], team_reviewers: teams = [] } = sent;
    if (reviewers.includes(pull.author))
      throw unprocessable('Review cannot be requested from pull request author.');
    if (reviewers.some((login) => (repository.roles.get(login) ?? 'none') === 'none'))
      throw unprocessable(NO_COLLABORATOR);
    if (teams.some((slug) => !repository.teams.includes(slug))) throw unprocessable(NO_COLLABORATOR);
    if (teams.length > 0 && !allows(authenticateInstallation(call).permissions, 'members', 'read'))
      throw unprocessable('Validation Failed: Could not resolve to a node with the global id of the team.');
    pull.requestedReviewers = [...new Set([...pull.requestedReviewers, ...reviewers])];
    pull.requestedTeams = [...new Set([...pull.requestedTeams, ...teams])];
    return {
      status: 201,
      body: await repository.git.exclusively(() => pullJson(call.world, repository, pull)),
    };
  },
} satisfies Routes;
