import type { Mode } from '../../domain/commands/spec.ts';
import type { AgentMode } from '../runners/agent.ts';
import { CURATE_BRIEFING, REFLECT_BRIEFING } from './produce/reflecting.ts';
import { SETUP_BRIEFING } from './setup/briefing.ts';

export interface ModeRow {
  /** What the agent is told that it is doing, and so what result it gives. No agent runs without one. */
  agent?: AgentMode;
  /** What the workspace holds: the project's code, or the control branch. */
  tree: 'code' | 'control';
  /** How a mode ends whose edits end with the workspace. Without it, they are taken out and published.
   * `concluded` leaves the outcome to the destination. With `proposed`, Lathe makes a patch of the agent's settings. */
  endsAs?: 'planned' | 'answered' | 'reviewed' | 'concluded' | 'proposed';
  /** Whether the agent chooses a workflow, and is told how the work is verified. */
  followsWorkflow?: boolean;
  /** The work starts as git's own merge of the base, and must stay a merge. No workflow applies to it. */
  mergesBase?: boolean;
  /** What the brief adds to the harness's instructions. */
  briefing?: string;
}

const READ_ONLY =
  'This overrules the harness: in this turn, change nothing. You may run things, but dependencies are not ' +
  'installed, and no edit of yours is kept.';

/** Whether later reflection may read a run in this mode, and its turns count as requests to skills. */
export function isOrdinaryWork(mode: Mode): boolean {
  const { agent, tree, endsAs } = MODES[mode];
  return agent !== undefined && tree === 'code' && endsAs !== 'concluded' && endsAs !== 'proposed';
}

export function isSetup({ mode }: { mode: Mode }): boolean {
  return MODES[mode].endsAs === 'proposed';
}

export const MODES: Record<Mode, ModeRow> = {
  process: {
    agent: 'process',
    tree: 'code',
    followsWorkflow: true,
    briefing: 'Carry out the request. In this turn you may change files, and your edits are kept.',
  },
  update: {
    agent: 'process',
    tree: 'code',
    followsWorkflow: true,
    mergesBase: true,
    briefing:
      'Git has merged the base into the branch, and could not finish the job. Resolve each conflict so that what ' +
      'both sides meant to do is kept, and mend what the merge breaks. Make a lockfile or any other generated file ' +
      'anew with its own tool. Change nothing else, whatever the discussion below asks for, and do not abort or ' +
      'stash the merge. If the two sides contradict each other and nothing says which is to win, ask.',
  },
  undo: { tree: 'code' },
  check: { tree: 'code' },
  plan: {
    agent: 'plan',
    tree: 'code',
    endsAs: 'planned',
    followsWorkflow: true,
    briefing:
      'Read the code, and plan how the request would be carried out. The plan is a contract: a later patch ' +
      `that touches a file outside its list is held for approval. ${READ_ONLY}`,
  },
  ask: {
    agent: 'ask',
    tree: 'code',
    endsAs: 'answered',
    briefing: `Answer the request from the code, naming files and lines as \`path:12-20\`. Your summary is the answer. ${READ_ONLY}`,
  },
  review: {
    agent: 'review',
    tree: 'code',
    endsAs: 'reviewed',
    briefing:
      "Review the pull request's own change. Give each real problem as one finding, at the lines where it is. " +
      'Where a few lines mend it, give their exact replacement as the suggestion. ' +
      `Leave out praise and matters of taste: no findings is a good result. ${READ_ONLY}`,
  },
  harness: {
    agent: 'harness',
    tree: 'control',
    briefing: 'Improve the harness as the request asks, going by the archived runs.',
  },
  setup: { agent: 'setup', tree: 'code', endsAs: 'proposed', briefing: SETUP_BRIEFING },
  reflect: { agent: 'reflect', tree: 'code', endsAs: 'concluded', briefing: REFLECT_BRIEFING },
  curate: { agent: 'curate', tree: 'code', endsAs: 'concluded', briefing: CURATE_BRIEFING },
  eval: { tree: 'control', endsAs: 'concluded' },
};
