import type { CommitSetup } from '../../dependencies/commit-setup.ts';
import type { Checks } from '../../harness/checks.ts';
import type { Workflow } from '../../harness/formats.ts';
import type { OfferedSkill } from '../../harness/materialise.ts';
import type { Boundary } from '../../workspace/export.ts';
import type { Checkout } from '../../workspace/snapshot.ts';

/** A tree of the repository's, as an agent is given it. */
export interface View {
  /** What the agent's change is measured from. */
  startTree: string;
  boundary: Boundary;
}

export interface Prepared extends View {
  checkout: Checkout;
  /** The commit of the base that the checkout has merged, if any. */
  merged?: string;
  /** For an agent that turns out to have merged another. */
  viewOf(tree: string): Promise<View>;
  latheignore: string;
  skills: OfferedSkill[];
  holdsEarlierWork: boolean;
  /** A diff of the earlier work that the head has no room for. */
  conflictingEdits?: string;
  /** The base branch's own notes for agents, by file name. */
  guidance: Map<string, string>;
}

/** How the harness says that a task is to be done, and proved. */
export interface Method {
  /** Those that the agent may choose from. */
  workflows: Workflow[];
  checks: Checks;
}

/** What is worked out for a session from git alone. That runs no code, so it need not wait for approval. */
export interface PreparedCheckout {
  /** All that it follows from, beside the mirror. */
  basis: unknown;
  prepared: Prepared;
  method?: Method;
  /** Of the commits whose setup may serve. */
  commitSetups: CommitSetup[];
}
