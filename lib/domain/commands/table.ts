import type { Classification } from '../intent/classification.ts';
import type { CommandSpec } from './spec.ts';

const controlled = (reason: string): Classification => ({ kind: 'action', level: 'controlled', reason });
const CHANGES = controlled('it runs an agent that may change code');
export const CHANGES_WITHOUT_AGENT = controlled('it changes code');
const READS: Classification = { kind: 'inquiry', level: 'safe', reason: 'it cannot change code' };
const PROPOSES: Classification = {
  kind: 'maintenance',
  level: 'safe',
  reason: 'it can only open a pull request',
};

/** In the order of `/lathe help`. */
const TABLE = {
  process: {
    help: {
      takes: '[instructions]',
      does: 'Once approved, runs an agent and pushes its change. On an issue, opens or updates a pull request',
    },
    classification: CHANGES,
    mode: 'process',
    editsHarnessPulls: true,
    reads: 'reviews',
    plan: 'follows',
    result: 'commit',
  },
  'fix-ci': {
    help: { takes: '[instructions]', does: 'The same, to make the failed checks pass' },
    classification: CHANGES,
    mode: 'process',
    workflow: 'ci-failure',
    only: 'on-pull-requests',
    reads: 'failed-checks',
    byDefault: { request: 'Make the failed checks pass, by mending their cause.' },
    result: 'commit',
  },
  update: {
    help: {
      does: 'Once approved, merges the base. An agent runs only for conflicts, or for checks that the merge breaks',
    },
    classification: controlled('it merges the base, and may run an agent that changes code'),
    mode: 'update',
    reads: 'discussion',
    byDefault: { request: 'Merge the base into this branch.' },
    result: 'merge',
  },
  undo: {
    help: { does: "Once approved, reverts Lathe's last commit" },
    classification: CHANGES_WITHOUT_AGENT,
    mode: 'undo',
    reads: 'nothing',
    result: 'revert',
  },
  plan: {
    help: { takes: '[instructions]', does: 'Writes a plan, which the next `process` follows' },
    classification: READS,
    mode: 'plan',
    reads: 'reviews',
    plan: 'revises',
    result: { reply: 'a plan here.' },
  },
  ask: {
    help: { takes: '<question>', does: 'Answers from the code' },
    classification: READS,
    mode: 'ask',
    reads: 'discussion',
    needsText: true,
    result: { reply: 'an answer here.' },
  },
  review: {
    help: { takes: '[instructions]', does: 'Reviews the pull request, and never approves it' },
    classification: READS,
    mode: 'review',
    only: 'on-pull-requests',
    reads: 'discussion',
    byDefault: { request: 'Review this pull request.' },
    result: { reply: 'a review, which never approves.' },
  },
  check: {
    help: {
      does: "Once approved, runs setup and verification with this pull request's own settings, and no agent",
    },
    classification: controlled("it runs the pull request's code and commands"),
    mode: 'check',
    only: 'on-pull-requests',
    reads: 'nothing',
    result: 'check',
  },
  setup: {
    help: {
      takes: '[hints]',
      does: 'Once approved, works out how to set up and verify this repository, proves that, and proposes it as a pull request',
    },
    classification: controlled('it runs an agent, and then the commands that the agent proposes'),
    mode: 'setup',
    reads: 'discussion',
    byDefault: { request: 'Work out the settings with which Lathe can verify this repository.' },
    result: 'policy-pull',
  },
  harness: {
    help: {
      takes: '<prompt>',
      does: "Once approved, proposes a change to the agent's instructions, as a pull request",
    },
    classification: controlled('it runs an agent that may propose a change to the harness'),
    mode: 'harness',
    editsHarnessPulls: true,
    reads: 'reviews',
    needsText: true,
    result: 'harness-pull',
  },
  learn: {
    help: { takes: '[focus]', does: 'Reflects on the runs here, and proposes skills as a pull request' },
    classification: PROPOSES,
    mode: 'reflect',
    reads: 'runs',
    result: 'skill-pull',
  },
  eval: {
    help: {
      takes: '[fixtures]',
      does: 'On a pull request against the control branch: once approved, compares the harness with and without it',
    },
    classification: { ...controlled('it runs many agents, on a budget of its own'), kind: 'maintenance' },
    mode: 'eval',
    only: 'against-the-control-branch',
    reads: 'fixtures',
    result: 'verdict',
  },
  curate: { classification: PROPOSES, mode: 'curate', reads: 'skills', result: 'skill-pull' },
} satisfies Record<string, CommandSpec>;

/** The name of a command that makes a task. It is stored in the Intent, so a released one stays. */
export type TaskCommand = keyof typeof TABLE;

export const COMMAND_SPECS: Record<TaskCommand, CommandSpec> = TABLE;
export const TASK_COMMANDS = Object.keys(TABLE) as TaskCommand[];
/** What a request means when it names no command. */
export const DEFAULT_COMMAND = 'process' satisfies TaskCommand;

/** Undefined for any other name, such as `publish`. */
export function specOf(name: unknown): CommandSpec | undefined {
  const command = TASK_COMMANDS.find((known) => known === name);
  return command && COMMAND_SPECS[command];
}

/** These read the default branch and earlier runs, so no push, merge or close on their thread concerns them. */
export function isLearning(command: unknown): boolean {
  return specOf(command)?.result === 'skill-pull';
}

/** It works on the default branch too, wherever it was asked, and its patch is to the policy. */
export function proposesPolicy(command: unknown): boolean {
  return specOf(command)?.result === 'policy-pull';
}

/** It takes how the project is set up and checked from the head's policy. */
export function triesPolicy(command: unknown): boolean {
  return specOf(command)?.result === 'check';
}

/** It runs trials of one commit's harness, which share one budget. */
export function runsTrials(command: unknown): boolean {
  return specOf(command)?.reads === 'fixtures';
}

export function runsAgent(command: TaskCommand): boolean {
  return COMMAND_SPECS[command].reads !== 'nothing';
}

/** Git merges the base, and an agent runs only if that is not enough. */
export function mergesBase(command: TaskCommand): boolean {
  return COMMAND_SPECS[command].result === 'merge';
}

export function makesPatch(command: TaskCommand): boolean {
  const { result } = COMMAND_SPECS[command];
  return (
    result === 'commit' ||
    result === 'merge' ||
    result === 'revert' ||
    result === 'harness-pull' ||
    result === 'policy-pull'
  );
}
