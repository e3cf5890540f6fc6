import { expect, test } from 'vitest';
import type { BlockedHost } from '../../lib/domain/outcome/blocked-host.ts';
import { agentBench, DONE } from '../runners/agent-bench.ts';
import { serveOutside } from './outside.ts';

test.each(['claude-p-stream', 'codex-exec'] as const)(
  '%s reaches the model and an allowed host, and only its tools are ever blocked',
  async (runner) => {
    const allowed = await serveOutside((_, response) => response.end('the manual'));
    const other = await serveOutside((_, response) => response.end());
    const { model, run } = await agentBench({ LATHE_PRIVATE_HOSTS: `${allowed.host}, ${other.host}` });
    const modelPort = new URL(model.anthropicUrl).port;
    model.script([
      { shell: `curl -s http://${allowed.host}/ http://${other.host}/` },
      {
        expect: ['the manual', 'not in network.allow'],
        shell: `curl -s --noproxy '' http://127.0.0.1:${modelPort}/v1/messages`,
      },
      { expect: ["a model's API"], finish: DONE },
    ]);
    const blocked: BlockedHost[] = [];

    const { ending } = await run(runner, {
      network: { allow: [allowed.host], onBlocked: (host) => blocked.push(host) },
    });

    expect(model.violations).toEqual([]);
    expect(ending).toEqual({ kind: 'finished', result: DONE });
    expect(blocked).toEqual([
      { host: other.host, because: 'not-allowed' },
      { host: `127.0.0.1:${modelPort}`, because: 'model' },
    ]);
    expect(other.connections()).toBe(0);
  },
);
