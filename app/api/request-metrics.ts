import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Counter, Histogram, type Registry } from 'prom-client';
import { WEBHOOK_PATH } from '../../lib/github/manifest.ts';
import type { Api } from './context.ts';

const REQUEST_START = 'http.server.request.start';

/** By a route's pattern, so that no caller can make up new series. */
export function measureRequests(api: Api, registry: Registry): void {
  const requests = new Counter({
    name: 'lathe_http_requests_total',
    help: 'Requests that this process has answered',
    labelNames: ['method', 'route', 'status'],
    registers: [registry],
  });
  const durations = new Histogram({
    name: 'lathe_http_request_duration_seconds',
    help: 'Time until the answer was sent',
    labelNames: ['method', 'route'],
    registers: [registry],
  });
  function observe(method: string, route: string, status: number, ms: number): void {
    requests.inc({ method, route, status });
    durations.observe({ method, route }, ms / 1000);
  }
  api.addHook('onResponse', async ({ method, routeOptions }, { statusCode, elapsedTime }) =>
    observe(method, routeOptions.url ?? 'unmatched', statusCode, elapsedTime),
  );
  onDelivery(api, (status, ms) => observe('POST', WEBHOOK_PATH, status, ms));
}

/** No hook reaches the webhook's plugin from here, and for `localhost` Fastify runs a server for each address. */
function onDelivery(api: Api, observe: (status: number, ms: number) => void): void {
  function onStart(message: unknown): void {
    const { request, response } = message as { request: IncomingMessage; response: ServerResponse };
    if (request.method !== 'POST' || request.url?.split('?')[0] !== WEBHOOK_PATH) return;
    if (!api.addresses().some((own) => typeof own === 'object' && own.port === request.socket.localPort))
      return;
    const start = performance.now();
    response.once('finish', () => observe(response.statusCode, performance.now() - start));
  }
  subscribe(REQUEST_START, onStart);
  api.addHook('onClose', async () => unsubscribe(REQUEST_START, onStart));
}
