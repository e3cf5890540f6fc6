import { mkdir, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Meter, Usage } from '../../lib/infra/proxy/meter.ts';
import { openSandbox } from '../../lib/infra/sandbox/open-sandbox.ts';
import { startModel } from '../../lib/simulator/model/index.ts';
import type { AgentEvent, AgentRequest } from '../../lib/task/runners/agent.ts';
import { createAgentRunner } from '../../lib/task/runners/run-agent.ts';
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

/** A box, a scripted model and a meter, for one run. A later run needs a `newBox`. `bin` comes first on the search path, then the pinned CLIs. */
export async function agentBench(variables: Record<string, string> = {}, budgetUsd = 5) {
  const root = await mkdtemp(join(tmpdir(), 'lathe-test-'));
  async function newBox() {
    const folder = await mkdtemp(join(root, 'box-'));
    const box = {
      workspace: join(folder, 'workspace'),
      home: join(folder, 'home'),
      objects: join(folder, 'objects'),
    };
    for (const path of Object.values(box)) await mkdir(path);
    return box;
  }
  const box = await newBox();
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
  const sandbox = await openSandbox(settings.sandbox, searchPath);
  onTestFinished(async () => {
    await model.close();
    await sandbox.remove(root);
  });

  const events: AgentEvent[] = [];
  const spent: Usage[] = [];
  const spentUsd = () => spent.reduce((sum, usage) => sum + usage.costUsd, 0);
  const meter: Meter = {
    remainingUsd: async () => budgetUsd - spentUsd(),
    record: async (usage) => void spent.push(usage),
  };
  const runAgent = createAgentRunner({ sandbox, settings: agent, searchPath });
  const run = (runner: AgentRequest['runner'], overrides: Partial<AgentRequest> = {}) =>
    runAgent({
      runner,
      mode: 'process',
      prompt: PROMPT,
      box,
      meter,
      timeoutMs: 100_000,
      signal: new AbortController().signal,
      onEvent: (event) => events.push(event),
      ...overrides,
    });
  const read = (path: string) => readFile(join(box.workspace, path), 'utf8');
  return { root, bin, box, newBox, model, events, spent, spentUsd, run, read };
}
