import { randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { AgentSettings } from '../config/settings.ts';
import type { ProxyOptions } from '../proxy/model-proxy.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { AgentRequest } from './agent.ts';
import type { Session } from './conversation.ts';
import { findCli } from './find-cli.ts';
import { upstreamsOf } from './model-access.ts';
import { RUNNERS } from './registry.ts';
import type { Launch, LaunchFacts, Reading } from './runner.ts';

export interface RunnerDeps {
  sandbox: Sandbox;
  settings: AgentSettings;
  searchPath: string;
}

/** All that one start of an agent takes. */
export interface Invocation extends Launch, Pick<LaunchFacts, 'sessionId' | 'resumes'> {
  tools: string[];
  timeoutMs: number;
  upstreams: ProxyOptions['upstreams'];
  prices: ProxyOptions['prices'];
  networkRules: AgentSettings['network'];
  read?(line: unknown): Reading;
}

export async function invocationOf(
  { sandbox, settings, searchPath }: RunnerDeps,
  { runner: name, box, mode, model, prompt, images = [], timeoutMs }: AgentRequest,
  resumedId?: string,
): Promise<Invocation> {
  const runner = RUNNERS[name];
  const cli = runner.cli && (await findCli(runner.cli.name, searchPath));
  const session = { sessionId: resumedId ?? randomUUID(), resumes: resumedId !== undefined };
  const launch = runner.launch({
    ...session,
    settings,
    mode,
    model,
    prompt,
    images,
    program: cli ? join(sandbox.locateTool(cli.mount), cli.entry) : '',
    home: sandbox.locate(box).home,
    asRoot: sandbox.kind === 'none' && process.getuid?.() === 0,
  });
  return {
    ...launch,
    ...session,
    tools: cli ? [cli.mount] : [],
    timeoutMs: Math.min(timeoutMs, (settings.timeoutSeconds[name] ?? Infinity) * 1000),
    upstreams: upstreamsOf(runner, settings),
    prices: settings.prices,
    networkRules: settings.network,
    read: runner.createReader?.(mode),
  };
}

/** Writes the CLI's files, and hands the box over. Only for a box that no command has used yet. */
export async function furnishHome(
  sandbox: Sandbox,
  { runner, box }: AgentRequest,
  launch: Launch,
  earlier?: Session,
): Promise<void> {
  const { cli } = RUNNERS[runner];
  const files: [string, string | Buffer][] = Object.entries(launch.files ?? {});
  if (cli && earlier) files.push([join(cli.sessionsFolder, cli.sessionFile(earlier.id)), earlier.lines]);
  for (const [path, content] of files) {
    await mkdir(dirname(join(box.home, path)), { recursive: true });
    await writeFile(join(box.home, path), content);
  }
  await sandbox.handOver(box.workspace, box.home);
}
