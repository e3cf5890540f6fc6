import { stripVTControlCharacters } from 'node:util';
import type { ProxyStop } from '../../infra/proxy/budget.ts';
import type { SandboxEnding } from '../../infra/sandbox/sandbox.ts';
import type { AgentEnding, Verdict } from './agent.ts';
import { failed } from './result.ts';

/** All that was observed of a run. */
export interface Observed {
  canceled: boolean;
  proxyStop?: ProxyStop;
  /** An abort that neither of those explains is the end of the grace that follows a verdict. */
  ending: SandboxEnding;
  verdict?: Verdict;
  stderr: string;
}

const STDERR_CHARS = 400;

/** Success takes a verdict of success, and a process that did not go on to contradict it. */
export function decideEnding({ canceled, proxyStop, ending, verdict, stderr }: Observed): AgentEnding {
  if (canceled && ending.kind === 'aborted') return ending;
  if (proxyStop?.kind === 'budget') return { kind: 'limit-hit', limit: 'budget' };
  if (proxyStop)
    return failed(`Spending could not be counted, so the agent was stopped (${proxyStop.cause}).`);
  if (ending.kind === 'aborted') return verdict ?? ending;
  if (ending.kind === 'limit-hit') return (ending.limit === 'time' && verdict) || ending;
  if (verdict?.kind === 'failed' || (verdict && ending.code === 0)) return verdict;
  const what = ending.code === 0 ? 'ended without a result' : `exited with code ${ending.code}`;
  const said = stripVTControlCharacters(stderr).trim();
  if (!said) return failed(`The agent ${what}.`);
  return failed(`The agent ${what}: ${said.length > STDERR_CHARS ? '…' : ''}${said.slice(-STDERR_CHARS)}`);
}
