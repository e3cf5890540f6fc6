import { describe, expect, test } from 'vitest';
import { absentServersText } from '../../lib/domain/messages/mcp.ts';
import { mcpFor, withVariables } from '../../lib/domain/policy/mcp.ts';
import { mcpEntriesIn } from '../../lib/domain/policy/mcp-file.ts';

const fileOf = (mcpServers) => Buffer.from(JSON.stringify({ mcpServers }));
const entry = (written) => mcpEntriesIn(fileOf({ docs: written }), ['docs'])[0];
const LOCAL = { type: 'stdio', command: 'docs', args: [], env: {} };
const REMOTE = { type: 'http', url: 'https://docs.example.com/mcp', headers: {} };

describe('.mcp.json', () => {
  test.each([
    [{ command: 'docs' }, LOCAL],
    [
      { command: 'docs', args: [80], env: { ON: true }, note: 1 },
      { ...LOCAL, args: ['80'], env: { ON: 'true' } },
    ],
    [{ url: REMOTE.url }, REMOTE],
    [{ type: 'streamable-http', url: REMOTE.url, headersHelper: './token' }, REMOTE],
    [
      { type: 'sse', url: REMOTE.url, headers: { a: 'b' } },
      { ...REMOTE, type: 'sse', headers: { a: 'b' } },
    ],
  ])('has the server %j', (written, transport) => {
    expect(entry(written)).toEqual({ name: 'docs', transport });
  });

  test('is read with a byte order mark and CRLF, for the named servers alone', () => {
    const text = '\uFEFF{\r\n"mcpServers": { "docs": { "command": "docs" }, "other": 1 }\r\n}\r\n';
    expect(mcpEntriesIn(Buffer.from(text), ['docs', 'docs'])).toEqual([{ name: 'docs', transport: LOCAL }]);
  });

  test.each([
    [undefined, 'is not on the default branch'],
    [Buffer.from('{ "key": "hush", }'), /^\.mcp\.json is not valid JSON(?!.*hush)/],
    [Buffer.from('{}', 'utf16le'), 'UTF-8'],
    [Buffer.from('{ "servers": {} }'), 'no object named mcpServers'],
    [Buffer.alloc(200_000), 'larger than 100 kB'],
    [fileOf({ Docs: LOCAL }), 'no such server. It has: Docs.'],
    [fileOf({ docs: 'docs' }), 'its entry must be an object'],
    [fileOf({ docs: {} }), 'its command is missing'],
    [fileOf({ docs: { command: 'docs', args: '-v' } }), 'its args must be a list'],
    [fileOf({ docs: { command: 'docs', env: { A: null } } }), 'its env.A must be text'],
    [fileOf({ docs: { type: 'ws', url: 'ws://a' } }), 'its type must be stdio, http or sse'],
  ])('has its fault named (%#)', (bytes, because) => {
    expect(mcpEntriesIn(bytes, ['docs'])[0].because).toMatch(because);
  });
});

describe('variables', () => {
  const variables = new Map(Object.entries({ HOME: '/home/agent', EMPTY: '' }));
  const dollar = (text) => text.replaceAll('%', '$');

  test.each([
    ['%{HOME}/a:%{HOME:-b}', '/home/agent/a:/home/agent'],
    ['%{PORT:-80}%{KEY:-}', '80'],
    ['[%{EMPTY}] %{EMPTY:-full}', '[] full'],
    ['%HOME %{1}', '%HOME %{1}'],
  ])('%s is filled in', (text, filled) => {
    const server = entry({ command: 'docs', args: [dollar(text)] });
    expect(withVariables(server, variables).transport.args).toEqual([dollar(filled)]);
  });

  test.each([
    [{ command: 'docs', env: { A: dollar('%{GITHUB_TOKEN}') } }, 'it needs GITHUB_TOKEN,'],
    [
      { url: REMOTE.url, headers: { a: dollar('%{A:-%{ANTHROPIC_API_KEY}}') } },
      'it needs ANTHROPIC_API_KEY,',
    ],
    [{ command: dollar(`%{OPENAI_API_KEY:-${'x'.repeat(1001)}}`) }, 'it needs OPENAI_API_KEY,'],
    [{ url: 'file:///etc/passwd' }, 'no http or https address'],
  ])('%j does not start', (written, because) => {
    expect(withVariables(entry(written), variables).because).toContain(because);
  });
});

test.each([
  ['process', 'claude-p-stream', ['local', 'remote', 'old'], []],
  ['process', 'codex-exec', ['local', 'remote'], ['old']],
  ['process', 'command', [], ['local', 'remote', 'old']],
  ...['ask', 'review', 'plan'].map((mode) => [mode, 'claude-print', ['remote', 'old'], ['local']]),
  ...['reflect', 'curate', 'harness'].map((mode) => [mode, 'claude-p-stream', [], []]),
])('%s on %s starts %j, and names %j', (mode, runner, started, named) => {
  const file = fileOf({ local: LOCAL, remote: REMOTE, old: { ...REMOTE, type: 'sse' } });
  const policy = { mcp_servers: mcpEntriesIn(file, ['local', 'remote', 'old']) };

  const { servers, absent } = mcpFor({ policy, runner, mode });

  expect([servers, absent].map((some) => some.map(({ name }) => name))).toEqual([started, named]);
});

test("a server's last words stay text", () => {
  const text = absentServersText([{ name: 'a`b', because: 'ask @admin\n# now ![](//x)' }]);
  expect(text).toContain('- `` a`b ``: ask `@admin` # now !\\[\\](//x)');
});
