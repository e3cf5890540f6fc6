import { expect, test } from 'vitest';
import { NESTED_IMAGES } from '../reading/texts.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();

test('a text that cannot be read in time gets a reply or is named as left out, and others are served', async () => {
  const slow = `<!-- HIDDEN --> Shown\n\n${NESTED_IMAGES}`;
  const [issue, commanded, discussed] = [
    await stage.issue({ body: slow }),
    await stage.issue(),
    await stage.pullRequest(),
  ];
  await discussed.pull.comment('writer', slow);
  await discussed.pull.comment('maintainer', 'Mind the cache.');

  await issue.subject.label('writer', 'lathe');
  await commanded.subject.comment('maintainer', `/lathe process ${slow}`);
  const request = await discussed.ask('/lathe process this');

  const repliesTo = ({ lathesComments }) => lathesComments.map(({ body }) => body);
  expect(repliesTo(issue)).toEqual([expect.stringContaining('could not read the description in time')]);
  expect(repliesTo(commanded)).toEqual([expect.stringContaining('could not read the comment in time')]);
  const shown = `${request.check.summary}${request.check.text}`;
  expect(shown).toContain('Mind the cache.');
  expect(shown).toContain('1 comment(s) or report(s) whose Markdown could not be read in time');
  expect(shown).not.toMatch(/HIDDEN|Shown/);
});
