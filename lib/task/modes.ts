export type Mode = 'process' | 'undo' | 'ask' | 'review';

export interface ModeRow {
  /** What the agent is told that it is doing, and so what result it gives. No agent runs without one. */
  agent?: 'process' | 'ask' | 'review';
  /** Whether the workspace's changes are taken out. If not, they end with it. */
  exportsChanges: boolean;
  /** What the brief adds to the harness's instructions. */
  briefing?: string;
}

const READ_ONLY =
  'This overrules the harness: in this turn, change nothing. You may run things, but no edit of yours is kept.';

export const MODES: Record<Mode, ModeRow> = {
  process: {
    agent: 'process',
    exportsChanges: true,
    briefing: 'Carry out the request. In this turn you may change files, and your edits are kept.',
  },
  undo: { exportsChanges: true },
  ask: {
    agent: 'ask',
    exportsChanges: false,
    briefing: `Answer the request from the code, naming files and lines. Your summary is the answer. ${READ_ONLY}`,
  },
  review: {
    agent: 'review',
    exportsChanges: false,
    briefing:
      "Review the pull request's own change. Give each real problem as one finding, at the lines where it is. " +
      'Where a few lines mend it, give their exact replacement as the suggestion. ' +
      `Leave out praise and matters of taste: no findings is a good result. ${READ_ONLY}`,
  },
};
