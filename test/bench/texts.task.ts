import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { test } from 'vitest';
import { parseCommand } from '../../lib/domain/commands/parse.ts';
import { visibleText } from '../../lib/domain/commands/visible-text.ts';
import { uploadsIn } from '../../lib/infra/github/uploads/addresses.ts';
import { Reader, SHORT } from '../../lib/infra/markdown-reader/reader.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';
import { READERS } from '../reading/on-the-loop.ts';
import { filled, LONGEST, ORDINARY, repetitive, SLOW } from '../reading/texts.ts';
import { inTurn, msOf, openTable } from './measure.ts';

const report = openTable();
const TARGET = { atMost: 200 };
const fuzzed = (length, numRuns) => [
  ...Object.values({ ...SLOW, ...ORDINARY }).map((text) => text.slice(0, length)),
  `${'!['.repeat(length / 6)}a${'](a)'.repeat(length / 6)}`,
  ...fc.sample(repetitive(length), { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns }),
];

/** The worst are timed again, since the machine may have been busy with something else. */
async function reportWorst(name, texts, read) {
  const times = await inTurn(texts.length, async (at) => ({ at, ms: await msOf(() => read(texts[at])) }));
  const suspects = times.sort((a, b) => b.ms - a.ms).slice(0, 10);
  for (const suspect of suspects)
    suspect.ms = Math.min(...(await inTurn(3, () => msOf(() => read(texts[suspect.at])))));
  const [{ at, ms }] = suspects.sort((a, b) => b.ms - a.ms);
  report(`Worst of ${texts.length} texts, ${name}`, 'ms', ms, TARGET);
  if (ms > TARGET.atMost / 2)
    console.log(name, JSON.stringify([texts[at].slice(0, 30), texts[at].slice(-30)]));
}

async function longestStallMs(work) {
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  await sleep(5);
  await work();
  await sleep(5);
  delays.disable();
  return delays.max / 1e6;
}

test('texts that are read on the event loop', async () => {
  const texts = fuzzed(LONGEST, 500);
  for (const [name, { read }] of Object.entries(READERS)) await reportWorst(name, texts, read);
  await reportWorst('redaction', texts, createRedactor(['a-known-secret']).redact);
  const short = fuzzed(SHORT, 2000);
  await reportWorst('a short comment', short, visibleText);
  await reportWorst('a short command', short, (text) => parseCommand(`/lathe process ${text}`));
});

test('texts that are read beside it', async () => {
  const reader = new Reader();
  for (const [name, text] of Object.entries({ ...ORDINARY, ...SLOW })) {
    let [ms, visible] = [0, undefined];
    const stall = await longestStallMs(async () => {
      ms = await msOf(async () => (visible = await reader.visible(text, name)));
    });
    report(`Longest stall, ${name}`, 'ms', stall, TARGET);
    report(`  ${visible ? 'read' : 'given up'} after`, 'ms', ms);
  }
  const pages = Array(100).fill(`<img src=a>${filled('<b>', LONGEST / 2)}${filled('</i>', LONGEST / 2)}`);
  const stall = await longestStallMs(() =>
    uploadsIn(
      pages.map((html) => ({ html })),
      new URL('https://github.com'),
    ),
  );
  report('Longest stall, HTML of 100 comments', 'ms', stall, TARGET);
});
