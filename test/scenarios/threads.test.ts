import { expect, test } from 'vitest';
import { address, mending, nextInput, repliesIn, reviewed } from './support/review.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();

test('each thread is answered where it is, and handed over again only once someone replies', async () => {
  const { pr, one, two } = await reviewed(stage);
  const request = await address(pr, mending({ one, two }));

  const commit = await pr.pull.headSha();
  const { htmlUrl } = pr.repository;
  expect(stage.model.requests[0].text).toContain(`You were given these threads and reviews: ${one}, ${two}.`);
  expect([one, two].flatMap((id) => repliesIn(pr, id)).map((body) => body.replace(/^<!--.*\n/, ''))).toEqual([
    `**Changed in [\`${commit.slice(0, 7)}\`](${htmlUrl}/commit/${commit}).**\n\n` +
      `Spelled out in [\`one.txt\`](${htmlUrl}/blob/${commit}/one.txt).`,
    '**No change.**\n\nThe build reads it.',
  ]);
  expect(pr.pull.reviews.filter(({ author }) => author === 'lathe[bot]')).toMatchObject([
    { state: 'commented', body: expect.stringContaining('Lathe answered 2 threads.') },
  ]);
  expect(request.body).toContain(`Replied to [\`one.txt:1\`](${pr.pull.htmlUrl}#discussion_r${one}) and`);
  expect((await request.archive()).summary.replies).toMatchObject([
    { thread: one, observed: 'pushed', commit, delivery: 'posted' },
    { thread: two, observed: 'unchanged', commit: null, reply: 'The build reads it.' },
  ]);

  await pr.pull.commentInline('stranger', { replyTo: one, body: 'Do it again.' });
  expect(await pr.say('writer', '/lathe process')).toContain(
    'Lathe has answered all of the unresolved feedback',
  );
  expect(pr.requests).toHaveLength(1);

  await pr.pull.commentInline('maintainer', { replyTo: two, body: 'It no longer does.' });
  const input = await nextInput(pr);
  expect(input).toMatch(/Drop this file\..*The build reads it\..*It no longer does\./s);
  expect(input).not.toContain('Spell it out.');
  expect(input).toMatch(/1 review thread\S+ that Lathe has answered, with no reply since: one\.txt:1/);
});
