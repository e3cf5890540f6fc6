import type { Settings } from '../../util/settings/settings.ts';
import type { SandboxCommand } from '../sandbox/sandbox.ts';
import { ForwardProxy } from './forward-proxy.ts';
import { listen } from './listen.ts';
import type { NetworkAccess } from './network-access.ts';

/** The sandbox's own loopback, where a project's tests start their servers and the agent finds the model. */
const INSIDE = 'localhost,127.0.0.1,::1';

/** Gives a command network access, but no route to the model, while `use` runs. */
export async function withEgress<T>(
  rules: Settings['network'],
  access: NetworkAccess,
  use: (relay: NonNullable<SandboxCommand['relay']>) => Promise<T>,
): Promise<T> {
  const { socketPath, close } = await listen({ outside: new ForwardProxy(rules, access) });
  try {
    return await use({ socketPath, env: egressVariables });
  } finally {
    await close();
  }
}

/** npm, pnpm, Yarn 1, pip, cargo, go, git and curl each read one of the two letter cases. */
export function egressVariables(url: string): Record<string, string> {
  return {
    HTTP_PROXY: url,
    http_proxy: url,
    HTTPS_PROXY: url,
    https_proxy: url,
    NO_PROXY: INSIDE,
    no_proxy: INSIDE,
    // Yarn 2 and later read neither, and Node does only when it is told to.
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    NODE_USE_ENV_PROXY: '1',
    JAVA_OPTS: javaOptions(url),
  };
}

/** The JVM reads no proxy variable. JAVA_TOOL_OPTIONS would reach every JVM, but each would then print it. */
function javaOptions(url: string): string {
  const [, host, port] = /\/\/(.*):(\d+)/.exec(url) ?? [];
  return ['http', 'https'].map((name) => `-D${name}.proxyHost=${host} -D${name}.proxyPort=${port}`).join(' ');
}
