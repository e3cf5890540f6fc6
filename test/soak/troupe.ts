import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { workerOnSmallDisk } from '../scenarios/support/small-disk.ts';

/** A web process and three workers on one Redis: one to kill, one whose disk fills, and one whose memory is watched. */
export class Troupe {
  constructor(stage) {
    this.stage = stage;
  }

  async start() {
    [this.steady, this.victim, this.smallDisk] = await Promise.all([
      this.#worker('steady'),
      this.#worker('victim'),
      workerOnSmallDisk(this.stage, 100, { LATHE_MIN_FREE_MB: '30' }),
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
