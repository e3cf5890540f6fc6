import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { ANSWER, shell } from './support/conversation.ts';
import { ownStage, PATH } from './support/stage.ts';

test('what git worked out while a request waited is not worked out again after the click', async () => {
  const stage = await ownStage();
  const [bin, log] = [join(stage.dir, 'bin'), join(stage.dir, 'git.log')];
  await mkdir(bin);
  const logging = `#!/bin/sh\necho "$*" >> '${log}'\nPATH='${PATH}' exec git "$@"\n`;
  await writeFile(join(bin, 'git'), logging, { mode: 0o755 });
  stage.env.PATH = [bin, PATH].join(delimiter);
  await stage.serve();
  const pr = await stage.pullRequest();
  const request = await pr.ask(shell('echo x > x'));
  await stage.idle();
  const whileWaiting = await readFile(log, 'utf8');

  let beforeAgent = '';
  async function look() {
    beforeAgent = (await readFile(log, 'utf8')).slice(whileWaiting.length);
  }
  stage.model.script([{ ...ANSWER, before: look }]);
  await request.press('approve');
  await stage.idle();

  const wholeTree = /^(ls-tree|read-tree|fast-import|fetch) /m;
  expect(whileWaiting).toMatch(wholeTree);
  expect(beforeAgent).toMatch(/^rev-parse /m);
  expect(beforeAgent).not.toMatch(wholeTree);
  expect(request.title).toBe('Pushed, not verified');
});
