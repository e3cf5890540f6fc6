import { randomUUID } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { ProxyOptions } from '../../infra/proxy/model-proxy.ts';
import type { Sandbox } from '../../infra/sandbox/sandbox.ts';
import { PROVIDER_NAMES } from '../../util/settings/providers.ts';
import { type AnyRunnerName, needsTerminal, specOf, unattended } from '../../util/settings/runner-names.ts';
import type { AgentSettings } from '../../util/settings/settings.ts';
import type { AgentRequest } from './agent.ts';
import type { Session } from './conversation.ts';
import { findCli } from './find-cli.ts';
import { RUNNERS } from './registry.ts';
import type { Launch, LaunchFacts, ParsedLine } from './runner.ts';

export interface RunnerDeps {
  sandbox: Sandbox;
  settings: AgentSettings;
  searchPath: string;
  /** For a local command: its variables that describe the terminal. */
  terminal?: Record<string, string>;
  /** For one with no sandbox: the variables by which a CLI finds the user's login, where Lathe has no key. */
  login?: Record<string, string>;
}

/** All that one start of an agent takes. */
export interface Invocation extends Launch, Pick<LaunchFacts, 'sessionId' | 'resumes' | 'usesOwnLogin'> {
  isInteractive: boolean;
  tools: string[];
  timeoutMs: number;
  upstreams: ProxyOptions['upstreams'];
  prices: ProxyOptions['prices'];
  networkRules: AgentSettings['network'];
  read?(line: unknown): ParsedLine;
}

export async function invocationOf(
  deps: RunnerDeps,
  { runner: name, box, mode, model, prompt, images = [], timeoutMs }: AgentRequest,
  resumedId?: string,
): Promise<Invocation> {
  const { sandbox, settings, searchPath } = deps;
  const runner = RUNNERS[name];
  const login = loginFor(name, deps);
  const { home, workspace } = sandbox.locate(box);
  const cli = runner.cli && (await findCli(runner.cli.name, searchPath));
  const session = { sessionId: resumedId ?? randomUUID(), resumes: resumedId !== undefined };
  const launch = runner.launch({
    ...session,
    variables: settings.variables,
    mode,
    model,
    prompt,
    images,
    program: cli ? join(sandbox.locateTool(cli.mount), cli.entry) : '',
    home,
    workspace,
    isSandboxed: sandbox.kind !== 'none',
    usesOwnLogin: login !== undefined,
    asRoot: sandbox.kind === 'none' && process.getuid?.() === 0,
  });
  return {
    ...launch,
    ...session,
    env: { ...(needsTerminal(name) && deps.terminal), ...login, ...launch.env },
    isInteractive: needsTerminal(name),
    usesOwnLogin: login !== undefined,
    tools: cli ? [cli.mount] : [],
    timeoutMs: Math.min(timeoutMs, (settings.timeoutSeconds[unattended(name)] ?? Infinity) * 1000),
    upstreams: upstreamsOf(name, settings),
    prices: settings.prices,
    networkRules: settings.network,
    read: runner.createReader?.(mode),
  };
}

function upstreamsOf(runner: AnyRunnerName, settings: AgentSettings): Invocation['upstreams'] {
  const { provider: only } = specOf(runner);
  const upstreams: Invocation['upstreams'] = {};
  for (const provider of only ? [only] : PROVIDER_NAMES) {
    const { apiKey, baseUrl } = settings[provider];
    if (apiKey) upstreams[provider] = { apiKey, baseUrl };
  }
  return upstreams;
}

/** A key that was given to Lathe comes first, since only that can be metered. */
export function loginFor(
  runner: AnyRunnerName,
  { settings, login }: Pick<RunnerDeps, 'settings' | 'login'>,
): RunnerDeps['login'] {
  const { provider } = specOf(runner);
  return provider && !settings[provider].apiKey ? login : undefined;
}

/** Writes the CLI's files, and hands the box over. Only for a box that no command has used yet. */
export async function populateHome(
  sandbox: Sandbox,
  { runner, box }: AgentRequest,
  launch: Launch,
  earlier?: Session,
): Promise<void> {
  const { sessions } = RUNNERS[runner];
  const files: [string, string | Buffer][] = Object.entries(launch.files ?? {});
  if (sessions && earlier) files.push([join(sessions.folder, sessions.fileOf(earlier.id)), earlier.lines]);
  for (const [path, content] of files) {
    await mkdir(dirname(join(box.home, path)), { recursive: true });
    await writeFile(join(box.home, path), content);
  }
  await sandbox.handOver(box.workspace, box.home);
}
