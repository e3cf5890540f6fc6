/** What GitHub does not document, or where reports conflict. Each default is the harder one to live with. */
export interface Switches {
  /** The App gets webhooks for its own comments, pushes and check runs. */
  appHearsItself: boolean;
  /** Updating a check run with `actions: []` takes its buttons away. */
  emptyActionsRemoveButtons: boolean;
  /** A completed check run accepts another conclusion. If not, the update succeeds and the old one stays. */
  conclusionCanChange: boolean;
  /** The first fetch that lists `refs/pull/N/head` after a push still sees the previous commit. */
  pullRefLags: boolean;
  /** The limit of 65,536 on the App's comments counts UTF-8 bytes, not characters. */
  commentLimitCountsBytes: boolean;
  /** A workflow file that some branch already holds can be pushed without the `workflows` permission. */
  knownWorkflowsAreExempt: boolean;
  /** The plan has draft pull requests in private repositories. Public ones always have them. */
  privateDraftsAllowed: boolean;
  /** The App can review a commit that a force push has taken out of the pull request. */
  replacedCommitsCanBeReviewed: boolean;
}

export const strictSwitches: Switches = {
  appHearsItself: true,
  emptyActionsRemoveButtons: false,
  conclusionCanChange: false,
  pullRefLags: true,
  commentLimitCountsBytes: true,
  knownWorkflowsAreExempt: false,
  privateDraftsAllowed: false,
  replacedCommitsCanBeReviewed: false,
};
