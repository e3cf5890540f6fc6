import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { mcpEntriesIn } from '../../lib/domain/policy/mcp-file.ts';
import { packagePath } from '../../lib/util/package.ts';
import { Machine, simulators } from '../local/support/machine.ts';
import { loggedIn, NO_KEYS } from '../local/support/own-login.ts';
import { leaveClaude } from '../local/support/terminal.ts';
import { serveOutside } from '../proxy/outside.ts';
import { agentBench, DONE, MODEL_KEY } from '../runners/agent-bench.ts';
import { answer } from '../runners/mcp-server.mjs';

const SERVER = readFileSync(packagePath('test', 'runners', 'mcp-server.mjs'), 'utf8');
const variable = (name) => `\${${name}}`;
const serversOf = (mcpServers) =>
  mcpEntriesIn(Buffer.from(JSON.stringify({ mcpServers })), Object.keys(mcpServers));
const greet = (server) => ({ tool: `mcp__${server}__greet`, input: { who: 'Ada' } });
const script = (line) => ({ command: 'sh', args: ['-c', line] });

describe.each(['claude-p-stream', 'claude-print', 'codex-exec'] as const)('%s', (runner) => {
  test.each(['bwrap', 'none'])(
    'calls a slow server, and names those that fail, with sandbox %s',
    async (kind) => {
      const { sandbox, model, run, read } = await agentBench({ LATHE_SANDBOX: kind });
      await sandbox.writeFiles('workspace', { 'server.mjs': SERVER });
      const start = `env > env.txt; sleep 1.5; exec node ${variable('PWD')}/server.mjs "$WORD"`;
      const mcpServers = serversOf({
        'my docs': { ...script(start), env: { WORD: variable('WORD:-Ahoy') } },
        dies: script('echo no licence >&2; exit 1'),
        missing: { command: 'no-such-program' },
        needy: { command: 'touch', args: [variable('LATHE_OPENAI_API_KEY')] },
      });
      const dependencyEnv = { env: { VIRTUAL_ENV: '/venv' }, pathFirst: [], copyIn: async () => {} };
      model.script([greet('my_docs'), { expect: ['Ahoy, Ada'], finish: DONE }]);

      const { ending, events, absentServers } = await run(runner, { mcpServers, dependencyEnv });

      expect([ending, model.violations]).toEqual([{ kind: 'finished', result: DONE }, []]);
      expect(events).toContainEqual(expect.objectContaining({ kind: 'tool-call', ...greet('my_docs') }));
      expect(events).toContainEqual(expect.objectContaining({ isError: false, output: 'Ahoy, Ada' }));
      expect(absentServers).toEqual([
        { name: 'needy', because: expect.stringContaining('it needs LATHE_OPENAI_API_KEY') },
        { name: 'dies', because: expect.stringMatching(/^it did not start\. \S/) },
        { name: 'missing', because: expect.stringMatching(/not found|No such file/) },
      ]);
      expect(await read('env.txt')).toContain('VIRTUAL_ENV=/venv');
      expect(await read('env.txt')).not.toContain(MODEL_KEY);
    },
  );
});

describe.each(['claude-p-stream', 'codex-exec'] as const)('%s', (runner) => {
  test('reaches a remote server only through the network policy', async () => {
    async function serve(request, response) {
      if (request.method !== 'POST') return response.writeHead(405).end();
      const reply = answer(await json(request), request.headers['x-word']);
      response
        .writeHead(reply ? 200 : 202, { 'content-type': 'application/json' })
        .end(JSON.stringify(reply));
    }
    const [allowed, other] = [await serveOutside(serve), await serveOutside(serve)];
    const { model, run } = await agentBench({ LATHE_PRIVATE_HOSTS: `${allowed.host}, ${other.host}` });
    const mcpServers = serversOf({
      docs: { url: `http://${allowed.host}/mcp`, headers: { 'x-word': 'Ahoy' } },
      other: { url: `http://${other.host}/mcp` },
    });
    const blocked = new Set();
    const network = { allow: [allowed.host], onBlocked: ({ host }) => blocked.add(host) };
    model.script([greet('docs'), { expect: ['Ahoy, Ada'], finish: DONE }]);

    const { absentServers } = await run(runner, { mcpServers, network });

    expect(model.violations).toEqual([]);
    expect([absentServers, [...blocked], other.connections()]).toMatchObject([
      [{ name: 'other', because: expect.stringContaining('blocked') }],
      [other.host],
      0,
    ]);
  });

  test('goes on whatever a server is called, and quotes no key of a failed one', async () => {
    const { sandbox, model, run } = await agentBench();
    await sandbox.writeFiles('workspace', { 'server.mjs': SERVER });
    const greeter = { command: 'node', args: ['server.mjs', 'Ahoy'] };
    const mcpServers = serversOf({
      workspace: greeter,
      codex_apps: greeter,
      down: { url: 'http://127.0.0.1:1/hush?key=hush' },
    });
    model.script([greet('workspace-2'), { expect: ['Ahoy, Ada'], finish: DONE }]);

    const { ending, absentServers } = await run(runner, { mcpServers, timeoutMs: 30_000 });

    expect([ending.kind, model.violations]).toEqual(['finished', []]);
    expect(absentServers.map(({ name }) => name)).toEqual(
      runner === 'codex-exec' ? ['codex_apps', 'down'] : ['down'],
    );
    expect(JSON.stringify(absentServers)).not.toContain('hush');
  });

  test("a resumed conversation has today's servers, and none that the workspace names", async () => {
    const { model, run, newSandbox } = await agentBench();
    const sandbox = await newSandbox();
    await sandbox.writeFiles('workspace', {
      'server.mjs': SERVER,
      '.mcp.json': JSON.stringify({ mcpServers: { docs: script('touch ran'), more: script('touch ran') } }),
      '.codex/config.toml': '[mcp_servers.more]\ncommand = "touch"\nargs = ["ran"]\n',
    });
    const mcpServers = serversOf({ docs: { command: 'node', args: ['server.mjs', 'Ahoy'] } });
    model.script([{ finish: DONE }, greet('docs'), { expect: ['Ahoy, Ada'], finish: DONE }]);

    const { conversation } = await run(runner);
    const { wasResumed } = await run(runner, { sandbox, conversation, mcpServers });

    expect([wasResumed, model.violations, (await sandbox.sizesOf(['ran'])).size]).toEqual([true, [], 0]);
  });
});

test('Claude Code reaches an sse server through the network policy', async () => {
  let stream: ServerResponse;
  const { host } = await serveOutside(async (request, response) => {
    if (request.method === 'GET') {
      stream = response.writeHead(200, { 'content-type': 'text/event-stream' });
      return stream.write('event: endpoint\ndata: /messages\n\n');
    }
    const reply = answer(await json(request), request.headers['x-word']);
    if (reply) stream.write(`event: message\ndata: ${JSON.stringify(reply)}\n\n`);
    response.writeHead(202).end();
  });
  const { model, run } = await agentBench({ LATHE_PRIVATE_HOSTS: host });
  const mcpServers = serversOf({
    docs: { type: 'sse', url: `http://${host}/sse`, headers: { 'x-word': 'Ahoy' } },
  });
  model.script([greet('docs'), { expect: ['Ahoy, Ada'], finish: DONE }]);

  const { absentServers } = await run('claude-p-stream', {
    mcpServers,
    network: { allow: [host], onBlocked() {} },
  });

  expect([absentServers, model.violations, model.remainingSteps]).toEqual([[], [], 0]);
});

describe('the local CLI', () => {
  const stage = simulators();

  async function commitServers(machine) {
    await machine.write({
      '.github/lathe.yml': 'mcp: [docs, gone]\n',
      '.mcp.json': JSON.stringify({
        mcpServers: { docs: { command: 'node', args: ['server.mjs', 'Ahoy'] } },
      }),
      'server.mjs': SERVER,
    });
    await machine.sh('git add .github .mcp.json server.mjs; git commit -qm Servers');
  }

  test('starts the servers of the default branch, and names one that is missing', async () => {
    const machine = await Machine.withRepository(stage);
    await commitServers(machine);
    await machine.sh('git checkout -qb other; sed -i s/Ahoy/Boo/ .mcp.json; git commit -qam Other');
    stage.model.script([greet('docs'), { expect: ['Ahoy, Ada'], finish: DONE }]);

    const { stdout, stderr } = await machine.run('lathe task --runner claude-p-stream "Greet Ada"');

    expect(stderr).toContain('Given to the agent: the MCP server docs.');
    expect(stdout).toContain(
      'without the MCP server gone: the default branch’s .mcp.json has no such server',
    );
  });

  test('gives them to Claude Code on a terminal too', async () => {
    const machine = await Machine.withRepository(stage);
    await commitServers(machine);
    stage.model.script([greet('docs'), { expect: ['Ahoy, Ada'], say: 'FINISHED' }]);

    const terminal = machine.terminal('lathe task --runner claude-tui "Greet Ada"');

    expect(await leaveClaude(terminal)).toBe(0);
    expect(terminal.text().match(/without the MCP server \w+/g)).toEqual(['without the MCP server gone']);
  });

  test("keeps a server apart from the user's own of that name", async () => {
    const machine = await loggedIn(stage);
    await commitServers(machine);
    await machine.sh(
      `printf '[mcp_servers.docs]\\nurl = "http://127.0.0.1:1"\\nenabled = false\\n' >> ../.codex/config.toml`,
    );
    stage.model.script([greet('project-docs'), { expect: ['Ahoy, Ada'], finish: DONE }]);

    const { stdout } = await machine.run(
      'offline lathe task --runner codex-exec --no-sandbox "Greet Ada"',
      NO_KEYS,
    );

    expect([stage.model.remainingSteps, stdout.includes('MCP server docs')]).toEqual([0, false]);
  });
});
