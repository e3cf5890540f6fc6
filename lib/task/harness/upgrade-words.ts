import { posix } from 'node:path';
import { code, fenced, paragraphs } from '../../domain/messages/text/markdown.ts';
import { DEFAULTS_RECORD } from './defaults.ts';
import type { UpgradeStep } from './upgrade.ts';

export const UPGRADE_TITLE = 'chore(harness): upgrade the defaults';

const ACTION_WORDS: Record<UpgradeStep['action'], string> = {
  replace: 'replaced, since it was an older default',
  add: 'added',
  'keep-edited': 'left as you edited it',
  'keep-deleted': 'left deleted',
  same: 'already the newer default',
};

export function stepLine({ file, action }: UpgradeStep): string {
  return `${file.path}: ${ACTION_WORDS[action]}`;
}

export function upgradeBody(steps: UpgradeStep[]): string {
  const offers = steps
    .filter(({ action }) => action === 'keep-edited')
    .map(({ file: { path, content } }) =>
      paragraphs(
        `<details><summary>${path}</summary>`,
        fenced(content.toString().trimEnd(), posix.extname(path).slice(1)),
        '</details>',
      ),
    );
  return paragraphs(
    'Lathe ships newer defaults than this branch has been offered. They apply to requests made after the merge.',
    steps.map(({ file, action }) => `- ${code(file.path)}: ${ACTION_WORDS[action]}`).join('\n'),
    offers.length > 0 &&
      'These are the newer defaults of the files that you edited. Take what you like from them.',
    ...offers,
    `${code(DEFAULTS_RECORD)} records this offer, so that it is not made again.`,
  );
}
