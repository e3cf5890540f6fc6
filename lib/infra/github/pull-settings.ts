import { z } from 'zod';
import type { PullClient } from './github.ts';
import { FORBIDDEN, NOT_FOUND, parseAnswer, UNPROCESSABLE, unless } from './http/errors.ts';
import { askGraphql } from './http/graphql.ts';
import type { Scope } from './scope.ts';

const Requested = z.object({
  requested_reviewers: z.array(z.object({ login: z.string() })).nullish(),
  requested_teams: z.array(z.object({ slug: z.string() })).nullish(),
});

const TEMPLATES = `query ($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { pullRequestTemplates { filename body } }
}`;
const Template = z.object({ filename: z.string().nullable(), body: z.string().nullable() });
const Templates = z.object({ repository: z.object({ pullRequestTemplates: z.array(Template).nullable() }) });

/** What a new pull request is given, beside its words. */
export function pullSettingsClient(
  scope: Scope,
): Pick<PullClient, 'addLabels' | 'requestReviews' | 'pullTemplates'> {
  const { call, repo, ref } = scope;

  /** Those that are asked from now on, in lower case. Undefined if GitHub refuses one, and with it all. */
  async function ask(pull_number: number, names: string[]): Promise<string[] | undefined> {
    const reviewers = names.filter((name) => !name.includes('/'));
    const team_reviewers = names.flatMap((name) => name.split('/').slice(1));
    const request = call(({ rest }) =>
      rest.pulls.requestReviewers({ ...repo, pull_number, reviewers, team_reviewers }),
    );
    const answer = await unless([NOT_FOUND, UNPROCESSABLE], request);
    const asked = answer && parseAnswer(Requested, answer);
    const people = asked?.requested_reviewers?.map(({ login }) => login) ?? [];
    const teams = asked?.requested_teams?.map(({ slug }) => `${ref.owner}/${slug}`) ?? [];
    return asked && [...people, ...teams].map((name) => name.toLowerCase());
  }

  return {
    async addLabels(issue_number, labels) {
      await call(({ rest }) => rest.issues.addLabels({ ...repo, issue_number, labels }));
    },

    async requestReviews(number, reviewers) {
      const names = [...new Set(reviewers.map((name) => name.replace(/^@/, '').toLowerCase()))];
      // GitHub takes a team's slug alone, and would ask the owner's team of that name.
      const possible = names.filter(
        (name) => !name.includes('/') || name.startsWith(`${ref.owner.toLowerCase()}/`),
      );
      const together = possible.length > 1 ? await ask(number, possible) : undefined;
      const asked = together ?? [];
      if (!together) for (const name of possible) asked.push(...((await ask(number, [name])) ?? []));
      return names.filter((name) => !asked.includes(name));
    },

    async pullTemplates() {
      const request = askGraphql(scope, TEMPLATES, { owner: ref.owner, name: ref.name }, Templates);
      const answer = await unless([FORBIDDEN, NOT_FOUND, UNPROCESSABLE], request);
      return (answer?.repository.pullRequestTemplates ?? []).map(({ filename, body }) => ({
        name: filename ?? 'template',
        text: body ?? '',
      }));
    },
  };
}
