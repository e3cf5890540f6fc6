import { expect, test } from 'vitest';
import { commitTo } from './project.ts';
import { publisherOf } from './publisher.ts';
import { shown } from './shown.ts';

const REFUSE_UNSIGNED = `mkdir .git/hooks; cd .git/hooks
  printf '#!/bin/sh\\necho "error: Commits must have verified signatures."; exit 1' > pre-receive; chmod +x *; cd -`;

/**
 * A publisher whose remote signs, for a patch that adds the empty file `x`. As GitHub's API does, the signer
 * moves a branch to any commit that descends from it. `duringUpload` is a line of shell that runs once.
 */
async function signing(sign, { edit = 'touch x', history = '', isRequired = false } = {}) {
  const publisher = await publisherOf(edit, { history, policy: { commits: { sign } } });
  const { sh } = publisher;
  async function publish({ duringUpload = '', made = {}, ...ports } = {}) {
    const meanwhile = [duringUpload];
    const signer = {
      isRequired: async () => isRequired,
      async createCommit({ parent }) {
        await sh(meanwhile.pop() ?? '');
        const ids = await sh(`git checkout -q ${parent}; touch x; git add x; git commit -qm Signed
          git rev-parse HEAD HEAD^{tree}; git checkout -q main`);
        const [sha, tree] = ids.split('\n');
        return { sha, tree, isVerified: true, ...made };
      },
      moveBranch: ({ branch, to }) =>
        sh(`git merge-base --is-ancestor ${branch} ${to}; git branch -f ${branch} ${to}`).then(
          () => ({ accepted: true }),
          () => ({ accepted: false, reason: 'Update is not a fast forward' }),
        ),
    };
    return publisher.publish({ destination: { signer }, ...ports });
  }
  return { ...publisher, publish, log: () => sh('git log --format=%s main..work | xargs') };
}

test.each([
  ['the policy asks for it', true, {}, 'Signed'],
  ['a ruleset asks for it', 'auto', { isRequired: true }, 'Signed'],
  ['the branch refuses an unsigned one', 'auto', { history: REFUSE_UNSIGNED }, 'Signed'],
  ['nothing asks for it', 'auto', {}, 'Add a note'],
])('who makes the commit when %s', async (_, sign, options, subject) => {
  const { publish, log } = await signing(sign, options);
  expect([(await publish()).kind, await log()]).toEqual(['pushed', subject]);
});

test.each([
  ['a policy that forbids signing', false, { history: REFUSE_UNSIGNED }, {}, 'verified signatures'],
  ['a name that the API cannot take', true, { edit: `touch "$(printf 'caf\\351')"` }, {}, 'names in UTF-8'],
  ['a signed commit of another tree', true, { edit: 'echo other > x' }, {}, 'GitHub built the tree'],
  ['a commit that comes back unsigned', true, {}, { made: { isVerified: false } }, 'did not sign'],
  [
    'a refused upload',
    true,
    {},
    { duringUpload: 'false', givesUpOn: () => true },
    'signed, and could not be',
  ],
])('with %s, the patch is handed over', async (_, sign, options, happening, cause) => {
  const { publish, log } = await signing(sign, options);
  const { title, body } = shown({ outcome: await publish(happening) });
  expect([title, await log()]).toEqual(['Not pushed: the patch is ready to apply', '']);
  expect(body).toContain(cause);
});

test.each([
  ['a push is kept', commitTo('work', 'touch raced'), 'Signed Meanwhile Meanwhile'],
  ['a commit that is taken off the branch is not brought back', 'git branch -f work work^', 'Signed'],
])('while the commit is being signed, %s', async (_, duringUpload, subjects) => {
  const { sh, publish, log } = await signing(true);
  await sh(commitTo('work', 'touch oops'));
  expect([(await publish({ duringUpload })).kind, await log()]).toEqual(['pushed', subjects]);
});
