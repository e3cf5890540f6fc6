import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';

export const ANSWER = { say: 'Go on.' };

/** A promise that the test settles, for holding the scripted model back. */
export function latch() {
  let open = () => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { opened, open };
}

export function block(script) {
  return `\`\`\`sh\n${script}\n\`\`\``;
}

export function shell(script, flags = '', command = 'process') {
  return `/lathe ${command} ${flags} run this\n${block(script)}`;
}

/** A line of shell by which the agent gives a structured result. */
export function result(fields) {
  const json = JSON.stringify({ status: 'done', summary: 'Done.', ...fields });
  return `echo ${Buffer.from(json).toString('base64')} | base64 -d > .lathe/result.json`;
}

/** What a test does and sees on one pull request or issue. */
export class Conversation {
  constructor(stage, repository, subject) {
    const pull = 'headBranch' in subject ? subject : undefined;
    Object.assign(this, { stage, repository, subject, pull, github: stage.github });
  }

  get lathesComments() {
    return [...this.subject.comments, ...(this.pull?.inlineComments ?? [])]
      .filter(({ author }) => author === `${this.github.app.slug}[bot]`)
      .sort((a, b) => a.id - b.id);
  }

  /** The one that Lathe opened for this issue. */
  get pullRequest() {
    const branch = `lathe-issue/${this.subject.number}`;
    return new Conversation(
      this.stage,
      this.repository,
      this.repository.pullRequests.findLast(({ headBranch }) => headBranch === branch),
    );
  }

  get requests() {
    return this.lathesComments
      .filter(({ body }) => body.startsWith('<!-- lathe:int_'))
      .map((status) => new Request(this, status));
  }

  say(login, body) {
    return this.replyTo(() => this.subject.comment(login, body));
  }

  /** What Lathe posts after an action: nothing, if it says nothing. */
  async replyTo(act) {
    const known = this.lathesComments.length;
    await act();
    await this.stage.idle(['events', 'reports']);
    return this.lathesComments
      .slice(known)
      .map((comment) => comment.body)
      .join('\n');
  }

  async ask(body, login = 'writer') {
    const known = this.requests.length;
    const reply = await this.say(login, body);
    if (!this.requests[known]) throw new Error(`No request was made: ${reply}`);
    return this.requests[known];
  }

  /** Asks, approves and waits for the end. `meanwhile` happens while the agent is running. */
  async run(script, { meanwhile = undefined, flags = '', more = [] } = {}) {
    this.stage.model.script([{ ...ANSWER, before: meanwhile }, ...more]);
    const request = await this.ask(shell(script, flags));
    await request.press('approve');
    await this.stage.idle();
    return request;
  }

  /** For what needs no approval, or gives it: comments, and waits for the end. */
  async carryOut(body, { login = 'writer', script = [ANSWER] } = {}) {
    this.stage.model.script(script);
    await this.subject.comment(login, body);
    await this.stage.idle();
    return this.requests.at(-1);
  }

  async text(path) {
    return (await this.repository.read(await this.pull.headSha(), path))?.toString();
  }

  /** A person's own clone, at the pull request's head. Gives a function that runs a shell line there. */
  async checkout() {
    const cwd = await mkdtemp(join(this.stage.dir, 'clone-'));
    const identity = { GIT_AUTHOR_NAME: 'writer', GIT_AUTHOR_EMAIL: 'writer@example.com' };
    const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', ...identity };
    const sh = async (line) => (await execa('sh', ['-ec', line], { cwd, env, extendEnv: false })).stdout;
    await sh(
      `git init -q; git fetch -q '${this.repository.gitDir}' refs/pull/${this.pull.number}/head; git checkout -q FETCH_HEAD`,
    );
    // The simulator's private repositories admit only the App, so the person's git is led to the folder.
    await sh(`git config 'url.${this.repository.gitDir}.insteadOf' '${this.repository.cloneUrl}'`);
    return sh;
  }
}

/** One Intent, as GitHub shows it. */
class Request {
  constructor(conversation, status, id = /int_[\w-]{22}/.exec(status.body)[0]) {
    Object.assign(this, { conversation, status, id });
  }

  get body() {
    return this.status.body;
  }

  get title() {
    return /### Lathe: (.*)/.exec(this.body)[1];
  }

  get checks() {
    return this.conversation.pull.checkRuns.filter(({ externalId }) => externalId === this.id);
  }

  get check() {
    return this.checks.at(-1);
  }

  /** The request to publish this one's held patch, while it waits. */
  get gate() {
    const [, id] = /`\/lathe approve (int_[\w-]{22})`/.exec(this.body) ?? [];
    return id && new Request(this.conversation, this.status, id);
  }

  get applyCommand() {
    return /^git fetch .*$/m.exec(this.body)?.[0];
  }

  press(button, login = 'maintainer') {
    return this.conversation.pull.press(
      login,
      this.checks.findLast(({ offered }) => offered.includes(button)),
      button,
    );
  }

  reaches(title) {
    return this.conversation.github.until(() => this.title.startsWith(title), `the status "${title}"`);
  }

  /** The run's folder, reached by the link in the status comment. */
  async archive() {
    const { repository } = this.conversation;
    const [, commit, path] = /\/tree\/([0-9a-f]{40})\/(\S+)\)/.exec(this.body) ?? [];
    if (!commit) throw new Error(`No archive is linked:\n${this.body}`);
    await repository.git('merge-base', '--is-ancestor', commit, 'lathe');
    const read = async (name) => (await repository.read(commit, `${path}/${name}`))?.toString();
    const files = (await repository.git('ls-tree', '-r', '-z', '--name-only', `${commit}:${path}`))
      .split('\0')
      .filter(Boolean);
    return { commit, path, files, read, summary: JSON.parse(await read('summary.json')) };
  }
}
