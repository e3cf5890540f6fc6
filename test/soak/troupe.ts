import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

/** A web process and two workers on one Redis. One worker is never killed, so that its memory can be watched. */
export class Troupe {
  constructor(stage) {
    this.stage = stage;
  }

  async start() {
    [this.steady, this.victim] = await Promise.all([
      this.#worker('steady'),
      this.#worker('victim'),
      this.#web(),
    ]);
  }

  async killWorker() {
    await this.stage.kill('SIGKILL', this.victim);
    this.victim = await this.#worker('victim');
  }

  async killWeb() {
    await this.stage.kill('SIGKILL');
    await this.#web();
  }

  async steadyMegabytes() {
    const [, kilobytes] = /VmRSS:\s+(\d+)/.exec(await readFile(`/proc/${this.steady.pid}/status`, 'utf8'));
    return Math.round(kilobytes / 1024);
  }

  #web() {
    return this.stage.serve(['--no-worker']);
  }

  async #worker(host) {
    const worker = this.stage.launch(['worker'], { LATHE_DATA_DIR: join(this.stage.dir, host) });
    await worker.printed(/worker is ready/);
    return worker;
  }
}
