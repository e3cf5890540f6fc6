import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { afterAll, afterEach, beforeAll, expect, onTestFinished } from 'vitest';
import { launchLathe, simulatedSettings, webhookUrlOf } from '../../../app/cli/demo/lathe-process.ts';
import { POLICY_PATH } from '../../../lib/domain/policy/policy-problem.ts';
import { KEYS } from '../../../lib/infra/redis/keys.ts';
import { privateRedisSocket } from '../../../lib/infra/redis/private-redis.ts';
import { startGitHub } from '../../../lib/simulator/github/index.ts';
import { startModel } from '../../../lib/simulator/model/index.ts';
import { packagePath } from '../../../lib/util/package.ts';
import { ADMIN_TOKEN, apiAt } from './api.ts';
import { Conversation } from './conversation.ts';

export const MODEL_KEY = 'made-up-model-key-of-the-scenarios';
export const PATH = [packagePath('node_modules', '.bin'), process.env.PATH].join(delimiter);

/** One request to the scripted model: it counts the agent's starts, and lets a test act while the agent waits. */
const ASK_MODEL = `node -e 'fetch(process.env.ANTHROPIC_BASE_URL + "/v1/messages", { method: "POST",
  headers: { "content-type": "application/json", "x-api-key": process.env.ANTHROPIC_API_KEY },
  body: JSON.stringify({ model: "claude-opus-5-6", max_tokens: 100, messages: [{ role: "user", content: fs.readFileSync(process.env.HOME + "/prompt", "utf8") }] }),
}).then(async (answer) => answer.ok || Promise.reject(await answer.text()))'`;

/** The `command` agent of the scenarios gives the model its prompt, then runs the first shell block in it. */
const RUNNER_COMMAND = `set -e; cat > "$HOME/prompt"; ask_model() { ${ASK_MODEL}; }; ask_model
sed -n '/^\`\`\`sh$/,/^\`\`\`$/{p;/^\`\`\`$/q}' "$HOME/prompt" | sed '1d;$d' > "$HOME/script"; . "$HOME/script"`;

/** A real Lathe between a simulated GitHub and a scripted model. */
export class Stage {
  #launched = [];
  #repositories = 0;

  async open(settings = {}, { app = true, switches = {} } = {}) {
    this.dir = await mkdtemp(join(tmpdir(), 'lathe-scenario-'));
    this.dataDir = join(this.dir, 'data');
    this.github = await startGitHub({ dir: join(this.dir, 'github'), app, switches });
    this.model = await startModel({ apiKey: MODEL_KEY });
    this.env = {
      ...(app && simulatedSettings(this.github, this.model, MODEL_KEY)),
      PATH,
      HOME: this.dir,
      // As in the image and under `npm start`.
      MALLOC_TRIM_THRESHOLD_: '1048576',
      LATHE_DATA_DIR: this.dataDir,
      LATHE_API_TOKEN: ADMIN_TOKEN,
      LATHE_DRAIN_SECONDS: '0',
      // A delivery that a test drops is to stay dropped.
      LATHE_REDELIVERY_SECONDS: '0',
      LATHE_MIN_FREE_MB: '0',
      LATHE_AGENT_RUNNER: 'command',
      LATHE_RUNNER_COMMAND: RUNNER_COMMAND,
      // The proxy refuses this address, so a setup that a test did not intend goes nowhere.
      LATHE_SETUP_ENV: 'npm_config_registry=http://127.0.0.2:9 PIP_INDEX_URL=http://127.0.0.2:9',
      ...settings,
    };
    return this;
  }

  launch(args, settings = {}, wrapper = []) {
    const lathe = launchLathe(args, { ...this.env, ...settings }, this.dir, wrapper);
    this.#launched.push(lathe);
    return lathe;
  }

  async serve(args = [], settings = {}) {
    this.lathe = this.launch(['serve', ...args], settings);
    this.webhookUrl = await webhookUrlOf(this.lathe);
    this.api = apiAt(new URL(this.webhookUrl).origin);
    this.github.deliverTo(this.webhookUrl);
    return this.lathe;
  }

  /** Each host has a data folder of its own. */
  async startWorker(host = 'data', settings = {}) {
    const worker = this.launch(['worker'], { LATHE_DATA_DIR: join(this.dir, host), ...settings });
    await worker.printed(/worker is ready/);
    return worker;
  }

  async kill(signal = 'SIGKILL', lathe = this.lathe) {
    lathe.signal(signal);
    return lathe.exitCode;
  }

  async repository({ policy = undefined, ...options } = {}) {
    const name = `project-${++this.#repositories}`;
    const files = { 'README.md': '# Project\n', 'a.txt': 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n' };
    const repository = await this.github.createRepository({
      owner: 'acme',
      name,
      private: true,
      ...options,
      files: 'files' in options ? options.files : { ...files, ...(policy && { [POLICY_PATH]: policy }) },
    });
    repository.setRole('writer', 'write');
    repository.setRole('maintainer', 'maintain');
    return repository;
  }

  /** A new pull request, by default in a new repository. */
  async pullRequest({ repository = {}, ...options } = {}) {
    const home = repository.gitDir ? repository : await this.repository(repository);
    const files = { 'feature.txt': 'feature\n' };
    const pull = await home.openPullRequest({
      author: 'writer',
      head: 'feature',
      body: 'A feature.',
      files,
      ...options,
    });
    return new Conversation(this, home, pull);
  }

  /** A new issue, by default in a new repository. */
  async issue({ repository = {}, ...options } = {}) {
    const home = repository.gitDir ? repository : await this.repository(repository);
    const issue = await home.openIssue({
      author: 'reporter',
      title: 'It is broken',
      body: 'Mend it.',
      ...options,
    });
    return new Conversation(this, home, issue);
  }

  /** For looking at what Lathe stored. */
  async redis(use) {
    const redis = this.env.REDIS_URL
      ? new Redis(this.env.REDIS_URL)
      : new Redis({ path: privateRedisSocket(this.dataDir) });
    return use(redis).finally(() => redis.disconnect());
  }

  /** Resolves once Lathe owes nothing more on these queues, so that a test can say what did not happen. */
  async idle(queues = ['events', 'prepare', 'runs', 'reports', 'fleet', 'calls', 'learning']) {
    await this.redis(async (redis) => {
      for (let calmLooks = 0; calmLooks < 2; await sleep(calmLooks > 0 ? 10 : 40)) {
        await this.github.settled();
        calmLooks = (await redis.exists(...queues.map(KEYS.busyGroups))) ? 0 : calmLooks + 1;
      }
    });
  }

  /** Moves an Intent's past, its last edit and its alarm back in time. */
  letHoursPass(id, hours) {
    const ms = hours * 3_600_000;
    return this.redis(async (redis) => {
      const intent = JSON.parse(await redis.hget(KEYS.intent(id), 'json'));
      for (const entry of intent.log)
        entry.timestamp = new Date(Date.parse(entry.timestamp) - ms).toISOString();
      await redis.hset(KEYS.intent(id), 'json', JSON.stringify(intent));
      const shown = JSON.parse(await redis.get(KEYS.shown(id)));
      if (shown?.edit)
        await redis.set(
          KEYS.shown(id),
          JSON.stringify({ ...shown, edit: { ...shown.edit, at: shown.edit.at - ms } }),
        );
      await redis.zadd(KEYS.alarms, 'XX', 'INCR', -ms, id);
    });
  }

  /** Whatever was put off after a fault is due now. */
  hurry() {
    return this.redis(async (redis) => {
      for (const key of [KEYS.postponed, KEYS.alarms])
        for (const member of await redis.zrange(key, '0', '-1')) await redis.zadd(key, 'XX', 0, member);
    });
  }

  /** Sooner than the status comment would show it. */
  reachesStep(id, step) {
    return this.redis(async (redis) => {
      for (; ; await sleep(20)) {
        const { run } = JSON.parse(await redis.hget(KEYS.intent(id), 'json'));
        if (run && (await redis.hget(KEYS.journal(run.id), `${run.leg}/step`)) === `"${step}"`) return;
      }
    });
  }

  audit() {
    return this.redis((redis) => redis.lrange(KEYS.audit, 0, -1));
  }

  /** Of every process that was started, the dead ones too. */
  output() {
    return this.#launched.map((lathe) => lathe.output()).join('');
  }

  expectNoFaults() {
    expect([...this.github.faults.splice(0), ...this.model.faults.splice(0)]).toEqual([]);
    const output = this.output();
    for (const secret of [MODEL_KEY, ADMIN_TOKEN, ...this.github.issuedTokens])
      expect(output).not.toContain(secret);
  }

  async close() {
    // A test may have left one frozen, or waiting for a Redis that is gone.
    const late = setTimeout(() => this.#launched.map((lathe) => lathe.signal('SIGKILL')), 8000);
    await Promise.all(this.#launched.map((lathe) => this.kill('SIGTERM', lathe)));
    clearTimeout(late);
    await Promise.all([this.github.close(), this.model.close()]);
    await rm(this.dir, { recursive: true, force: true });
  }
}

/** One server for a file's tests, which each use a repository of their own. */
export function sharedStage(settings = {}, options = {}) {
  const stage = new Stage();
  beforeAll(async () => {
    await stage.open(settings, options);
    await stage.serve();
  });
  afterEach(({ task }) => {
    if (task.result?.state === 'fail') console.log(stage.lathe.output().slice(-6000));
    stage.model.requests.length = 0;
    stage.model.script([]);
    stage.expectNoFaults();
  });
  afterAll(() => stage.close());
  return stage;
}

/** A stage for one test, which starts Lathe itself. */
export async function ownStage(settings = {}, options = {}) {
  const stage = await new Stage().open(settings, options);
  onTestFinished(async () => {
    await stage.close();
    stage.expectNoFaults();
  });
  return stage;
}
