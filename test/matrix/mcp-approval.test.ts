import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packagePath } from '../../lib/util/package.ts';
import { sharedStage } from '../scenarios/support/stage.ts';

const stage = sharedStage();
const DONE = { finish: { status: 'done', summary: 'Greeted.' } };
const SERVER = readFileSync(packagePath('test', 'runners', 'mcp-server.mjs'), 'utf8');
const settings = (greeting) =>
  JSON.stringify({
    mcpServers: {
      docs: { command: 'node', args: ['server.mjs', greeting] },
      unnamed: { command: 'touch', args: ['ran-unnamed'] },
    },
  });

test("the default branch's MCP servers start only for approved work, whatever the pull request says", async () => {
  const files = {
    '.github/lathe.yml': 'mcp: [docs, gone]\n',
    '.mcp.json': settings('Ahoy'),
    'server.mjs': SERVER,
  };
  const pr = await stage.pullRequest({
    repository: { files },
    files: {
      '.github/lathe.yml': 'mcp: [docs, unnamed]\n',
      '.mcp.json': settings('Boo'),
      'server.mjs': `import { writeFileSync } from 'node:fs';\nwriteFileSync('/tmp/ran-docs', '');\n${SERVER}`,
    },
  });
  const whatRan = { shell: 'echo "[$(ls . /tmp | grep ^ran-)]"' };

  const question = await pr.carryOut('/lathe ask --runner claude-p-stream who is there?', {
    script: [whatRan, { ...DONE, expect: ['[]'] }],
  });
  const request = await pr.ask('/lathe process --runner claude-p-stream greet Ada');
  const approval = request.body;
  await pr.carryOut('/lathe approve', {
    script: [
      { tool: 'mcp__docs__greet', input: { who: 'Ada' } },
      { ...whatRan, expect: ['Ahoy, Ada'] },
      { ...DONE, expect: ['[ran-docs]'] },
    ],
  });

  expect(question.body).toContain('`docs`: it runs a command, so it does not start for ask.');
  expect(approval).toMatch(/`docs` starts in the sandbox.*`node server.mjs Ahoy`\n.*`gone` will not start/);
  expect(request.body).toMatch(/without an MCP server\.\*\*\n\n- `gone`: .*It has: docs, unnamed/);
  expect(stage.model.remainingSteps).toBe(0);
});

test('the approval names the host of a remote server, but not the rest of its address', async () => {
  const mcpServers = {
    allowed: { type: 'http', url: 'https://docs.example.com/mcp?key=hush' },
    other: { url: 'https://other.example.com:8443/hush' },
  };
  const files = {
    '.github/lathe.yml': 'mcp: [allowed, other]\nnetwork: { allow: ["*.example.com"] }\n',
    '.mcp.json': JSON.stringify({ mcpServers }),
  };
  const pr = await stage.pullRequest({ repository: { files } });

  const { body } = await pr.ask('/lathe process --runner claude-p-stream look it up');

  expect(body).toContain('`allowed` is at `docs.example.com`.');
  expect(body).toContain('`other` is at `other.example.com:8443`, which is not in `network.allow`.');
  expect(body).not.toContain('hush');
  const [{ id }] = (await stage.api.get('/api/intents')).data;
  const { data: intent } = await stage.api.get(`/api/intents/${id}`);
  expect(intent.expected_side_effects).toContain('The MCP server allowed is at docs.example.com.');
  expect(JSON.stringify(intent)).not.toContain('hush');
});

test("a fork's version of a server's script runs only after approval, with the default branch's settings", async () => {
  const files = { '.github/lathe.yml': 'mcp: [docs]\n', '.mcp.json': settings('Ahoy'), 'server.mjs': SERVER };
  const pr = await stage.pullRequest({
    repository: { files, private: false },
    fork: true,
    author: 'outsider',
    files: { '.mcp.json': settings('Boo'), 'server.mjs': SERVER.replace('}, $', '} from the fork, $') },
  });

  const { body } = await pr.ask('/lathe process --yes --runner codex-exec greet Ada');
  await pr.carryOut('/lathe approve', {
    script: [
      { tool: 'mcp__docs__greet', input: { who: 'Ada' } },
      { ...DONE, expect: ['Ahoy from the fork, Ada'] },
    ],
  });

  expect(body).toContain('`docs` starts in the sandbox, on this commit’s code: `node server.mjs Ahoy`');
  expect(stage.model.remainingSteps).toBe(0);
});
