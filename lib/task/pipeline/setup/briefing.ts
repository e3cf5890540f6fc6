import { attemptText, FLAWS } from '../../../domain/messages/setup.ts';
import { fenced, paragraphs } from '../../../domain/messages/text/markdown.ts';
import { findingsText } from '../../../domain/messages/tree-check/result.ts';
import type { TreeCheck } from '../../../domain/outcome/tree-check.ts';
import { flawIn, type Trials } from '../../../domain/outcome/trials.ts';

export const SETUP_BRIEFING: string = paragraphs(
  "This overrules the harness: work out the settings with which Lathe installs this repository's dependencies and runs " +
    'its checks. The checkout is the default branch, whatever the discussion below is about. Read the CI files, the ' +
    "contributors' docs, the manifests and the scripts, and do as the project's own CI does. No edit of yours is kept: " +
    "give the settings in your result's `settings`, and Lathe writes them into `.github/lathe.yml`.",
  [
    '- `tools`: versions of programs that Lathe is to provide, such as node 22. Only where the project names none, or the wrong one.',
    '- `services`: `auto`, or those of postgres, mysql and redis that the tests need. Lathe starts them, and sets `DATABASE_URL`, `REDIS_URL` and the clients’ usual variables.',
    '- `env`: variables for setup and the checks. The file is committed, so never a secret, and nothing in a value is expanded.',
    '- `setup`: `auto`, or shell lines that install the dependencies. They get no credential. What they leave in the checkout and in HOME is kept, and `~/.local/bin` and `~/.venv/bin` are on PATH.',
    '- `verify`: `auto`, or shell lines that build the code, check it and run the tests.',
    '- `network.allow`: hosts that the checks must reach, beside those that setup used.',
  ].join('\n'),
  'Each line runs in a new shell at the root, without root rights or Docker. Change as little as will do: a setting ' +
    'that you leave null stays as the default branch has it, and `auto` goes on following the project as it changes.',
  'If the commands need a host that you cannot reach, such as a registry, give them all the same. A person is then ' +
    'asked, and Lathe tries them once, with no round of repair, so follow the project’s CI closely.',
  'Lathe then tries the settings in a clean sandbox, and proposes them only if the checks pass, and fail on code that ' +
    'is broken. They must run the tests, and not only a build. Lathe counts tests in the usual runners’ output, TAP and ' +
    'JUnit XML, so ask for one of those where the runner has it. ' +
    'Do not skip a test, hide an exit code or imitate a runner to get there. If tests fail because the code is ' +
    'faulty, give the right settings all the same, and set `failure_is_old`. Your summary is shown to the reviewer: ' +
    'say which file each setting comes from, and what of CI you left out.',
);

/** What Lathe chose and how that fared, and then the same for the agent's own settings. */
export function trialNotes({ present, pending, last }: Trials): string {
  return paragraphs(
    '## With the present settings',
    verdictOn(present),
    findingsText(present),
    pending &&
      paragraphs(
        '## An earlier proposal',
        'Yours replaces it whole, so repeat what is still right.',
        fenced(pending, 'yaml'),
      ),
    last &&
      paragraphs(
        '## With your last settings',
        verdictOn(last.check),
        attemptText(last),
        'Give all of your settings again, since a result replaces the last one.',
      ),
  );
}

function verdictOn(check: TreeCheck | undefined): string {
  const flaw = flawIn(check);
  return flaw ? FLAWS[flaw].text : 'They verify the default branch.';
}
