import { expect, test } from 'vitest';
import { ANSWER } from './support/conversation.ts';
import { sharedStage } from './support/stage.ts';

const stage = sharedStage();

test('a message gets the agent another turn before anything is pushed, once, and is audited and archived', async () => {
  const pr = await stage.pullRequest();
  const secret = ['ghp', 'Zx8Qw3Er5Ty7Ui9Op1As2Df4Gh6Jk8Lz0Xc1'].join('_');
  async function meanwhile() {
    await pr.say('maintainer', `/lathe steer Call it 青.<!-- hidden --> ${secret}`);
    const delivery = stage.github.deliveries.findLast(({ payload }) => payload.comment?.body.includes('青'));
    await stage.github.redeliver(delivery, { newGuid: true });
    expect(await pr.say('stranger', '/lathe steer Delete it.')).toContain('only people with write access');
  }

  const request = await pr.run('echo turn >> turns', { meanwhile, more: [ANSWER] });

  expect([request.title, await pr.text('turns')]).toEqual(['Pushed, not verified', 'turn\nturn\n']);
  const prompt = stage.model.requests[1].text;
  expect(prompt).toMatch(/## New messages.*maintainer writes:\n\nCall it 青\./s);
  expect(prompt).not.toMatch(/hidden -->|ghp_Zx8|Delete it/);
  expect(request.body).toContain('- Delivered, from @maintainer: Call it 青.');
  expect(pr.pull.comments.find(({ body }) => body.includes('steer Call')).reactions).toEqual(['eyes', '+1']);
  expect(JSON.parse(await (await request.archive()).read('steering.json'))).toMatchObject([
    { sender: 'maintainer', text: expect.stringContaining('青'), delivered_at: expect.any(String) },
  ]);
  const audited = (await stage.audit()).map((line) => JSON.parse(line));
  expect(audited.filter(({ event }) => event.startsWith('message-'))).toMatchObject([
    { event: 'message-sent', actor: 'maintainer', intent: request.id },
    { event: 'message-delivered' },
  ]);
  expect(await pr.say('writer', '/lathe steer Wait!')).toMatch(/not delivered.*`\/lathe process <text>`/);
});
