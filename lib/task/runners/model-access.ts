import type { ProxyOptions } from '../../infra/proxy/model-proxy.ts';
import type { Provider } from '../../infra/proxy/prices.ts';
import type { AgentSettings } from '../../util/settings/settings.ts';
import type { Runner } from './runner.ts';

type Upstreams = ProxyOptions['upstreams'];

export function upstreamsOf({ cli }: Runner, settings: AgentSettings): Upstreams {
  const providers: Provider[] = cli ? [cli.provider] : ['anthropic', 'openai'];
  const upstreams: Upstreams = {};
  for (const provider of providers) {
    const { apiKey, baseUrl } = settings[provider];
    if (apiKey) upstreams[provider] = { apiKey, baseUrl };
  }
  return upstreams;
}

/** The variables that the providers' own SDKs read. */
export function proxyVariables(upstreams: Upstreams, url: string, key: string): Record<string, string> {
  return {
    ...(upstreams.anthropic && { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key }),
    ...(upstreams.openai && { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: key }),
  };
}
