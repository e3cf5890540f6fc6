import { mkdir, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Meter, Usage } from '../../lib/infra/proxy/meter.ts';
import { openSandboxProvider } from '../../lib/infra/sandbox/registry.ts';
import { startModel } from '../../lib/simulator/model/index.ts';
import type { AgentEvent, AgentRequest } from '../../lib/task/runners/agent.ts';
import { createAgentRunner } from '../../lib/task/runners/run-agent.ts';
import { removeFolder } from '../../lib/util/files.ts';
import { packagePath } from '../../lib/util/package.ts';
import { parseSettings } from '../../lib/util/settings/settings.ts';

export const MODEL_KEY = 'made-up-model-key-of-the-host';
export const PROMPT = 'Greet the world in greeting.txt';
export const DONE = { status: 'done', summary: 'Greeted.' };

export async function writeFiles(root: string, files: Record<string, string | Buffer>) {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text, { mode: 0o755 });
  }
}

/** A sandbox, a scripted model and a meter, for one run. A later run needs a `newSandbox`. `bin` comes first on the search path, then the pinned CLIs. */
export async function agentBench(variables: Record<string, string> = {}, budgetUsd = 5) {
  const root = await mkdtemp(join(tmpdir(), 'lathe-test-'));
  const bin = join(root, 'bin');
  await mkdir(bin);
  const model = await startModel({ apiKey: MODEL_KEY });
  const { agent, searchPath, ...settings } = parseSettings(
    {
      PATH: [bin, packagePath('node_modules', '.bin'), process.env.PATH].join(delimiter),
      LATHE_ANTHROPIC_API_KEY: MODEL_KEY,
      LATHE_ANTHROPIC_BASE_URL: model.anthropicUrl,
      LATHE_OPENAI_API_KEY: MODEL_KEY,
      LATHE_OPENAI_BASE_URL: model.openaiUrl,
      ...variables,
    },
    root,
  );
  const provider = await openSandboxProvider(settings.sandbox, searchPath);
  async function newSandbox() {
    const sandbox = provider.open(await mkdtemp(join(root, 'sandbox-')));
    await sandbox.create();
    return sandbox;
  }
  const sandbox = await newSandbox();
  onTestFinished(async () => {
    await model.close();
    await removeFolder(root);
  });

  const events: AgentEvent[] = [];
  const spent: Usage[] = [];
  const spentUsd = () => spent.reduce((sum, usage) => sum + usage.costUsd, 0);
  const meter: Meter = {
    remainingUsd: async () => budgetUsd - spentUsd(),
    record: async (usage) => void spent.push(usage),
  };
  const runAgent = createAgentRunner({ settings: agent, searchPath });
  const run = (runner: AgentRequest['runner'], overrides: Partial<AgentRequest> = {}) =>
    runAgent({
      runner,
      mode: 'process',
      prompt: PROMPT,
      sandbox,
      meter,
      timeoutMs: 100_000,
      signal: new AbortController().signal,
      onEvent: (event) => events.push(event),
      ...overrides,
    });
  const read = (path: string) => readFile(join(sandbox.id, 'workspace', path), 'utf8');
  return { root, bin, sandbox, newSandbox, model, events, spent, spentUsd, run, read };
}
