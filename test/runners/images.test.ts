import { randomBytes } from 'node:crypto';
import { crc32, deflateSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { agentBench, DONE } from './agent-bench.ts';

const GIF = Buffer.from('R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7', 'base64');

/** A square of noise, which takes three bytes a pixel. */
function png(side: number) {
  const word = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  function chunk(type: string, ...parts: Buffer[]) {
    const body = Buffer.concat([Buffer.from(type), ...parts]);
    return Buffer.concat([word(body.length - 4), body, word(crc32(body))]);
  }
  const rows = Array.from({ length: side }, () => [Buffer.of(0), randomBytes(3 * side)]);
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', word(side), word(side), Buffer.of(8, 2, 0, 0, 0)),
    chunk('IDAT', deflateSync(Buffer.concat(rows.flat()))),
    chunk('IEND'),
  ]);
}

const IMAGE = expect.stringMatching(/^image\//);

describe.each(['claude-p-stream', 'claude-print', 'codex-exec'] as const)('%s', (runner) => {
  test('shows the model images, in a new conversation and in a resumed one', async () => {
    const { sandbox, model, run, newSandbox } = await agentBench();
    const later = await newSandbox();
    const files = { '.lathe/images/1.png': png(8), '.lathe/images/a b.gif': GIF };
    await sandbox.writeFiles('workspace', files);
    await later.writeFiles('workspace', { '.lathe/images/1.png': png(9) });
    model.script([{ finish: DONE }, { finish: DONE }]);

    const { conversation } = await run(runner, { images: Object.keys(files) });
    await run(runner, { sandbox: later, conversation, images: ['.lathe/images/1.png'] });

    expect(model.requests.map(({ images }) => images)).toEqual([Array(2).fill(IMAGE), Array(3).fill(IMAGE)]);
    expect(model.requests[0]?.images).toContain('image/png');
  });

  test('carries on without an image that is broken or missing', async () => {
    const { sandbox, model, run } = await agentBench();
    await sandbox.writeFiles('workspace', { 'broken.png': 'not an image' });
    model.script([{ finish: DONE }]);

    const { ending } = await run(runner, { images: ['broken.png', 'missing.png'] });

    expect([ending.kind, model.requests[0]?.images]).toEqual(['finished', []]);
  });
});

test('Codex attaches a large image', async () => {
  const { sandbox, model, run } = await agentBench();
  await sandbox.writeFiles('workspace', { 'shot.png': png(1100) });
  model.script([{ finish: DONE }]);

  await run('codex-exec', { images: ['shot.png'] });

  expect(model.requests[0]?.images).toEqual([IMAGE]);
});

test('Claude Code is told to read a large image, which then reaches the model', async () => {
  const { sandbox, model, run } = await agentBench();
  await sandbox.writeFiles('workspace', { 'shot.png': png(1100) });
  model.script([
    { expect: [/use Read.*\n@"shot.png"/], tool: 'Read', input: { file_path: 'shot.png' } },
    { finish: DONE },
  ]);

  const { ending } = await run('claude-p-stream', { images: ['shot.png'] });

  expect([ending.kind, model.violations]).toEqual(['finished', []]);
  expect(model.requests.map(({ images }) => images)).toEqual([[], [IMAGE]]);
});
