import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { scrape } from '../scenarios/support/api.ts';
import { workerOnSmallDisk } from '../scenarios/support/small-disk.ts';

/**
 * On one Redis: a `lathe serve` that is never harmed, and whose memory is watched, a web process and a
 * worker to kill, and a worker whose disk fills.
 */
export class Deployment {
  constructor(stage) {
    this.stage = stage;
  }

  async start() {
    const { stage } = this;
    // To read the last hour's deliveries every second, as the other web process does, is no rest.
    await stage.serve([], { LATHE_DATA_DIR: join(stage.dir, 'steady'), LATHE_REDELIVERY_SECONDS: '300' });
    this.steady = { api: stage.api, webhookUrl: stage.webhookUrl };
    [this.victim, this.smallDisk] = await Promise.all([
      stage.startWorker('victim'),
      workerOnSmallDisk(stage, 100, { LATHE_MIN_FREE_MB: '30' }),
      this.#startWeb(),
    ]);
    // As a load balancer would, and one that does not notice a death.
    let turn = 0;
    const balancing = setInterval(
      () => stage.github.deliverTo([this.steady, stage][turn++ % 2].webhookUrl),
      100,
    );
    onTestFinished(() => clearInterval(balancing));
  }

  async killWorker() {
    await this.stage.kill('SIGKILL', this.victim);
    this.victim = await this.stage.startWorker('victim');
  }

  async killWeb() {
    await this.stage.kill('SIGKILL');
    await this.#startWeb();
  }

  async steadyMegabytes() {
    const metrics = await scrape(this.steady.api);
    const [resident, heap] = [metrics.process_resident_memory_bytes, metrics.nodejs_heap_size_used_bytes];
    return { resident: Math.round(resident / 1e6), heap: Math.round(heap / 1e6) };
  }

  #startWeb() {
    return this.stage.serve(['--no-worker']);
  }
}
