import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseCommand } from '../../lib/domain/commands/parse.ts';
import { transferFilter } from '../../lib/domain/policy/transfer-filter.ts';
import { anthropic } from '../../lib/infra/proxy/anthropic.ts';
import { priceTable } from '../../lib/infra/proxy/prices.ts';
import { Tally } from '../../lib/infra/proxy/tally.ts';
import { Output } from '../../lib/infra/sandbox/output.ts';
import { RUNNERS } from '../../lib/task/runners/registry.ts';
import { createRedactor } from '../../lib/util/redact/redactor.ts';

// A fixed seed, so that a failure is the change's. PROPERTY_SEED searches further.
fc.configureGlobal({
  seed: Number(process.env.PROPERTY_SEED ?? 1),
  numRuns: Number(process.env.PROPERTY_RUNS ?? 200),
});

const anyText = fc.string({ unit: 'binary' });
const madeOf = (pieces, options = {}) => fc.string({ unit: fc.constantFrom(...pieces), ...options });
const cuts = fc.array(fc.nat());

function cutUp(whole, places) {
  const ends = [...places.map((place) => place % (whole.length + 1)).sort((a, b) => a - b), whole.length];
  return ends.map((end, index) => whole.slice(ends[index - 1] ?? 0, end));
}

describe('the command parser', () => {
  const sentence = fc.array(fc.constantFrom('fix', 'the', '日本語', 'a.txt', '`x`', '#12'), { minLength: 1 });
  const lines = fc.array(
    sentence.map((words) => words.join(' ')),
    { minLength: 1 },
  );

  test('reads a command as people type it just as it reads a clean one', () => {
    const typing = fc.record({
      start: fc.constantFrom('', ' ', '\uFEFF', '\n\n', '\u3000'),
      trigger: fc.mixedCase(fc.constant('/lathe')),
      space: fc.constantFrom(' ', '  ', '\t', '\u00A0', '\u3000'),
      name: fc.mixedCase(fc.constantFrom('process', 'plan', 'ask')),
      lineEnd: fc.constantFrom('\n', '\r\n'),
      end: fc.constantFrom('', ' ', '\r\n\r\n'),
    });
    fc.assert(
      fc.property(typing, lines, ({ start, trigger, space, name, lineEnd, end }, text) => {
        const typed = start + [trigger, name, '--yes', text.join(lineEnd)].join(space) + end;
        const ok = { name: name.toLowerCase(), flags: { yes: true }, instructions: text.join('\n') };
        expect(parseCommand(typed)).toEqual({ ok });
      }),
    );
  });

  test('gives a command or a mistake for whatever follows the trigger, and nothing once that is quoted', () => {
    const markup = madeOf(['process ', 'approve ', '--budget ', '=', '-', '`', '<!--', '\n', '1', '[', '](']);
    fc.assert(
      fc.property(fc.oneof(anyText, markup), (rest) => {
        expect(Object.keys(parseCommand(`/lathe ${rest}`))).toEqual([
          expect.stringMatching(/^(ok|mistake)$/),
        ]);
        expect(parseCommand(`/lathe process ${rest}`.replace(/^/gm, '> '))).toBeUndefined();
      }),
    );
  });
});

describe('the transfer filter', () => {
  const name = fc.constantFrom('a', 'b', 'ab', 'a.md', '.a', '日本');
  const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
  const part = fc.oneof(name, fc.constantFrom('*', '**', 'a*', '*.md', '?', '[ab]'));
  const pattern = fc
    .tuple(
      fc.constantFrom('', '', '!'),
      fc.constantFrom('', '/'),
      fc.array(part, { minLength: 1, maxLength: 3 }),
      fc.constantFrom('', '/'),
    )
    .map(([sign, anchor, parts, end]) => sign + anchor + parts.join('/') + end);
  const latheignore = fc.array(pattern, { maxLength: 4 }).map((patterns) => patterns.join('\n'));

  test('agrees with git', async () => {
    const cwd = await mkdtemp(join(tmpdir(), 'lathe-filter-'));
    onTestFinished(() => rm(cwd, { recursive: true }));
    const git = execa({
      cwd,
      env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' },
      extendEnv: false,
      reject: false,
    });
    await git`git init --quiet`;
    await fc.assert(
      fc.asyncProperty(latheignore, fc.uniqueArray(path, { minLength: 20 }), async (text, paths) => {
        await writeFile(join(cwd, '.gitignore'), text);
        const { stdout } = await git({ input: paths.join('\0') })`git check-ignore --stdin -z`;
        expect(paths.filter(transferFilter(text))).toEqual(stdout.split('\0').filter(Boolean));
      }),
    );
  });

  test('lets no runtime path through, at any depth, whatever .latheignore says', () => {
    const runtime = fc.constantFrom(
      'CLAUDE.md',
      'AGENTS.override.md',
      '.mcp.json',
      '.claude/settings.json',
      '.codex/a/b',
    );
    const folder = fc.array(
      fc.oneof(
        name,
        anyText.filter((text) => /^[^/\0]+$/.test(text) && !/^\.\.?$/.test(text)),
      ),
    );
    fc.assert(
      fc.property(latheignore, folder, runtime, (text, folders, file) => {
        expect(transferFilter(`${text}\n!${file}\n!**/${file}`)([...folders, file].join('/'))).toBe(true);
      }),
    );
  });
});

describe('the redactor', () => {
  const KNOWN = 'made-up-$&-key.*';
  const { redact, redactQuickly } = createRedactor([KNOWN]);
  const ofLength = (length, letters) => madeOf([...letters], { minLength: length, maxLength: length });
  const secret = fc.oneof(
    fc.constant(KNOWN),
    ofLength(36, 'aB3xY7').map((tail) => `ghp_${tail}`),
    ofLength(60, 'aB3xY7').map((tail) => `ghs_${tail}`),
  );
  const edge = fc.constantFrom(' ', '\n', '\r\n', '"', '=', '\\n', '\u001B[31m', '「', '\uFEFF', '😀');

  test('leaves no secret, whatever is around it, and has no more to do the second time', async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(anyText, edge, secret, edge), { minLength: 1, maxLength: 3 }),
        async (parts) => {
          const redacted = await redact(parts.flat().join(''));
          for (const [, , hidden] of parts) expect(redacted).not.toContain(hidden);
          expect(await redact(redacted)).toBe(redacted);
        },
      ),
    );
  });

  test('changes nothing else', async () => {
    await fc.assert(
      fc.asyncProperty(anyText, anyText, async (before, after) => {
        const [text, expected] = [KNOWN, '[redacted]'].map((middle) => before + middle + after);
        expect([await redact(text), redactQuickly(text)]).toEqual([expected, expected]);
      }),
    );
  });
});

describe('the readers of event streams', () => {
  test("an agent's lines are the same wherever its bytes are cut", () => {
    fc.assert(
      fc.property(fc.array(anyText.filter((line) => /^[^\n]+$/.test(line))), cuts, (lines, places) => {
        const seen = [];
        const output = new Output({ maxOutputBytes: Infinity, onLine: (line) => seen.push(line) });
        for (const chunk of cutUp(Buffer.from(lines.join('\n')), places)) output.addStdout(chunk);
        output.finishLine();
        expect(seen).toEqual(lines);
      }),
    );
  });

  test.each([
    ['claude-p-stream', { type: 'result', is_error: false, result: 'Done.' }],
    ['claude-print', { type: 'result', is_error: false, result: 'Done.' }],
    [
      'codex-exec',
      { method: 'turn/completed', params: { threadId: 't', turn: { id: '1', status: 'completed' } } },
    ],
  ])('%s gives no verdict for lines of any other shape, and still knows its last', (runner, last) => {
    const types = [
      'system',
      'assistant',
      'user',
      'text',
      'tool_use',
      'tool_result',
      'item/completed',
      'commandExecution',
    ];
    const { line } = fc.letrec((tie) => {
      const value = fc.oneof(
        { maxDepth: 4 },
        fc.jsonValue({ maxDepth: 1 }),
        tie('line'),
        fc.array(tie('line'), { maxLength: 2 }),
      );
      const fields = {
        method: fc.constantFrom(...types),
        params: fc.record({ threadId: fc.constant('t'), item: value }),
        id: fc.string(),
        text: value,
        message: value,
        content: value,
        item: value,
        result: value,
      };
      return { line: fc.record({ type: fc.constantFrom(...types), ...fields }, { requiredKeys: ['type'] }) };
    });
    fc.assert(
      fc.property(fc.array(fc.oneof(line, fc.jsonValue()), { maxLength: 4 }), (lines) => {
        const reader = RUNNERS[runner].createReader({
          mode: 'process',
          servers: {},
          images: [],
          variables: {},
        });
        const read = (line) => reader.read(line);
        read({ id: 'thread', result: { thread: { id: 't' } } });
        expect(lines.map(read).filter(({ verdict }) => verdict)).toEqual([]);
        expect(read(last).verdict).toBeDefined();
      }),
    );
  });

  test("a model's usage is the same wherever its stream is cut, and a guess if it breaks off", () => {
    const count = fc.integer({ min: 1, max: 100_000 });
    fc.assert(
      fc.property(
        count,
        count,
        fc.array(anyText),
        fc.constantFrom('\n', '\r\n'),
        cuts,
        (input, output, texts, end, places) => {
          const events = [
            { type: 'message_start', message: { usage: { input_tokens: input, output_tokens: 1 } } },
            ...texts.map((text) => ({ type: 'content_block_delta', delta: { text } })),
            { type: 'message_delta', usage: { output_tokens: output } },
          ].map((event) => `event: ${event.type}${end}data: ${JSON.stringify(event)}${end}${end}`);
          function usageOf(stream) {
            const tally = new Tally(
              anthropic,
              { model: 'm', json: '{}', imageLengths: [] },
              priceTable('anthropic', {}),
            );
            for (const chunk of cutUp(stream.join(''), places)) tally.feed(chunk);
            return tally.finish();
          }
          expect(usageOf(events)).toMatchObject({
            inputTokens: input,
            outputTokens: output,
            estimated: false,
          });
          expect(usageOf(events.slice(0, -1))).toMatchObject({ inputTokens: input, estimated: true });
        },
      ),
    );
  });
});
