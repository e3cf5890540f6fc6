import type { UnreadInstruction } from '../../../domain/outcome/unread-instruction.ts';
import type { GitPath } from '../../../infra/git/paths.ts';
import type { Tags } from '../../../infra/git/tags.ts';
import type { Checks } from '../../checks/choose-checks.ts';
import type { CommitSetup } from '../../dependencies/commit-setup.ts';
import type { Workflow } from '../../harness/formats.ts';
import type { OfferedSkill } from '../../harness/materialise.ts';
import type { StandIns } from '../../instructions/edits.ts';
import type { Instructions } from '../../instructions/given.ts';
import type { Boundary } from '../../workspace/export.ts';
import type { Checkout } from '../../workspace/snapshot.ts';

/** A tree of the repository's, as an agent is given it. */
export interface View {
  /** What the agent's change is measured from. */
  startTree: string;
  boundary: Boundary;
  /** Where the agent has the tree's own version of a file, if anywhere. */
  placeOf(path: GitPath): GitPath | undefined;
}

/** The view that an agent starts with, and what it has in common with any later one. */
export interface Views extends View {
  /** For an agent that turns out to have merged another commit of the base. */
  viewOf(tree: string): Promise<View>;
  latheignore: string;
  standIns: StandIns;
  /** Of the instruction files in which the branch differs from the base. */
  branchCopies: string[];
  skills: OfferedSkill[];
  instructions: Instructions;
  unreadInstructions: UnreadInstruction[];
  /** Whether the instructions import an ordinary file, or link to it. */
  feedsInstructions(path: string): boolean;
}

export interface Prepared extends Views {
  checkout: Checkout;
  /** The commit of the base that the checkout has merged, if any. */
  merged?: string;
  holdsEarlierWork: boolean;
  /** A diff of the earlier work that the head has no room for. */
  conflictingEdits?: string;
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
  /** If they were fetched ahead too. */
  tags?: Tags;
}
