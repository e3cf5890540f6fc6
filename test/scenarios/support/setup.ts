import { block, Conversation, result } from './conversation.ts';

/** No manifest tells of its test, which needs a file that setup makes. */
export const UNDETECTED = {
  'sum.sh': 'echo $(($1 + $2))\n',
  'ci/run': `set -e; [ -f built ] || { echo "not built"; exit 2; }; echo 1..1
if [ "$(sh sum.sh 1 2)" = 3 ]; then echo 'ok 1 - adds'; else echo 'not ok 1 - adds'; exit 1; fi\n`,
};
export const RIGHT = { setup: ['touch built'], verify: ['sh ci/run'] };
export const RIGHT_FILE = 'setup:\n  - touch built\nverify:\n  - sh ci/run\n';

/** A script by which the agent gives the first settings, and in a round of repair the second. */
export function proposing(first, second = first, more = {}) {
  const [atFirst, later] = [first, second].map((settings) => result({ settings, ...more }));
  return `if grep -q '^## Your work did not pass' "$HOME/prompt"; then ${later}; else ${atFirst}; fi`;
}

export function setupWith(script, flags = '--yes') {
  return `/lathe setup ${flags}\n${block(script)}`;
}

export function proposalsIn({ stage, repository }) {
  return repository.pullRequests
    .filter(({ headBranch }) => headBranch === 'lathe-task/setup')
    .map((pull) => new Conversation(stage, repository, pull));
}
