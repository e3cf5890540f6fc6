import { z } from 'zod';
import type { MergeRules } from './github.ts';
import { FORBIDDEN, fromGraphql, parseAnswer, unless } from './http/errors.ts';
import type { Scope } from './scope.ts';

/** Those of a ruleset's `pull_request` and `required_status_checks` rules. */
export const RuleParameters = z.object({
  required_approving_review_count: z.int().optional(),
  require_code_owner_review: z.boolean().optional(),
  require_last_push_approval: z.boolean().optional(),
  required_reviewers: z.array(z.object({ minimum_approvals: z.int() })).optional(),
  required_status_checks: z.array(z.object({ context: z.string() })).optional(),
});
type RuleParameters = z.infer<typeof RuleParameters>;

/** REST shows classic branch protection only to admins. `refUpdateRule` is the part that anyone may see. */
const CLASSIC = `query ($owner: String!, $name: String!, $ref: String!) {
  repository(owner: $owner, name: $name) {
    ref(qualifiedName: $ref) {
      refUpdateRule { requiredApprovingReviewCount requiresCodeOwnerReviews requiredStatusCheckContexts }
    }
  }
}`;
const Classic = z.object({
  requiredApprovingReviewCount: z.int().nullable(),
  requiresCodeOwnerReviews: z.boolean(),
  requiredStatusCheckContexts: z.array(z.string().nullable()).nullable(),
});
const Data = z.object({
  repository: z.object({ ref: z.object({ refUpdateRule: Classic.nullable() }).nullable() }),
});

/** Adds the branch's classic protection to the rules of its rulesets. */
export async function mergeRulesOf(
  { call, ref: { owner, name } }: Scope,
  branch: string,
  rules: RuleParameters[],
): Promise<MergeRules> {
  const request = call(({ graphql }) => graphql(CLASSIC, { owner, name, ref: `refs/heads/${branch}` }));
  const data = await unless(
    [FORBIDDEN],
    request.catch((error: unknown) => Promise.reject(fromGraphql(error))),
  );
  const classic = data ? parseAnswer(Data, { status: 200, data }).repository.ref?.refUpdateRule : undefined;
  return {
    requiresReviews:
      !data ||
      Boolean(classic?.requiredApprovingReviewCount || classic?.requiresCodeOwnerReviews) ||
      rules.some(asksForReview),
    requiredChecks: [
      ...(classic?.requiredStatusCheckContexts ?? []).filter((context) => context !== null),
      ...rules.flatMap((rule) => rule.required_status_checks ?? []).map(({ context }) => context),
    ],
  };
}

function asksForReview(rule: RuleParameters): boolean {
  return Boolean(
    rule.required_approving_review_count ||
      rule.require_code_owner_review ||
      rule.require_last_push_approval ||
      rule.required_reviewers?.some(({ minimum_approvals }) => minimum_approvals > 0),
  );
}
