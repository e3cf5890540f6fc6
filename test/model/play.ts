import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { KEYS } from '../../lib/infra/redis/keys.ts';
import { ANSWER, latch, shell } from '../scenarios/support/conversation.ts';
import { Promised } from './promised.ts';

const NAME = /request-\d+/;
const MAX_AGENTS = 100;

/** Counts back from the newest, so that a small number means something recent. */
const pick = (list, nth) => list.at(-1 - (nth % list.length));

/** Makes each move on a real Lathe and on the model, and compares them. An agent runs until `finish`. */
export class Play {
  #agents = [];
  #webhooks = [];
  #reviews = [];
  /** Each request's input, as its check first showed it. */
  #shown = new Map();
  #step = 0;

  constructor(stage, pr, met) {
    Object.assign(this, { stage, pr, pull: pr.pull, github: stage.github, promised: new Promised(met) });
    const hold = () => {
      const { text } = stage.model.requests.at(-1);
      const agent = { name: NAME.exec(text)[0], text, ...latch() };
      this.#agents.push(agent);
      return agent.opened;
    };
    stage.model.script(Array(MAX_AGENTS).fill({ ...ANSWER, before: hold }));
  }

  async make(move) {
    this.#step++;
    this.github.tick();
    await this[move.kind](move);
    await this.#settle();
    await this.#compare();
  }

  /** Lets every agent end, so that whatever could still be pushed is. */
  async end() {
    while (this.#runningAgent) await this.make({ kind: 'finish' });
    await this.stage.idle();
    await this.#compare();
  }

  abandon() {
    for (const agent of this.#agents) agent.open();
    return this.stage.idle();
  }

  request({ by, yes, isLate, isRisky }) {
    const name = `request-${this.#step}`;
    // Its commit tells which of people's commits the agent was given.
    const body = shell(
      `ls | grep -c ^theirs > ${name} || true; ${isRisky ? `touch guarded-${this.#step}` : ''}`,
      yes ? '--yes' : '',
    );
    const hear = () => this.promised.hearRequest({ name, by, yes, isRisky }, this.#step);
    return this.#send('issue_comment.created', isLate, () => this.pull.comment(by, body), hear);
  }

  push({ isLate }) {
    const files = { [`theirs-${++this.promised.theirPushes}`]: 'x' };
    return this.#send('pull_request.synchronize', isLate, () => this.pull.push('writer', files));
  }

  review({ by, state, isLate }) {
    const review = { by, state, step: this.#step, head: this.promised.head };
    this.#reviews.push(review);
    this.promised.reviewed(review);
    const submit = async () => Object.assign(review, { id: (await this.pull.review(by, { state })).id });
    return this.#send('pull_request_review.submitted', isLate, submit, () =>
      this.promised.hearReview(review),
    );
  }

  async dismiss({ nth }) {
    const review = pick(
      this.#reviews.filter(({ state }) => state !== 'dismissed'),
      nth,
    );
    if (!review) return;
    review.state = 'dismissed';
    await this.pull.dismissReview('maintainer', review.id);
  }

  /** Any button that a check has ever had, as on a page that was not reloaded. */
  async click({ by, button, nth, isLate }) {
    const offering = this.pr.requests.filter(({ checks }) =>
      checks.some(({ offered }) => offered.includes(button)),
    );
    const request = pick(offering, nth);
    if (!request) return;
    const click = { name: this.#nameOf(request), by, button };
    const hear = () =>
      button === 'cancel' ? this.promised.hearCancel(click) : this.promised.hearClick(click);
    await this.#send('check_run.requested_action', isLate, () => request.press(button, by), hear);
  }

  async release({ by, nth, isLate }) {
    const request = pick(
      this.pr.requests.filter(({ title }) => title === 'The patch is waiting for approval'),
      nth,
    );
    if (!request) return;
    const hear = () => this.promised.hearRelease({ name: this.#nameOf(request), by });
    await this.#send('check_run.requested_action', isLate, () => request.gate.press('approve', by), hear);
  }

  async say({ by, word, nth, isLate }) {
    const request = pick(this.pr.requests, nth);
    if (!request) return;
    const said = { name: this.#nameOf(request), by, button: word };
    const hear = () => (word === 'cancel' ? this.promised.hearCancel(said) : this.promised.hearClick(said));
    await this.#send(
      'issue_comment.created',
      isLate,
      () => this.pull.comment(by, `/lathe ${word} ${request.id}`),
      hear,
    );
  }

  changeRole({ by }) {
    const { writers } = this.promised;
    if (!writers.delete(by)) writers.add(by);
    this.pr.repository.setRole(by, writers.has(by) ? 'write' : 'read');
  }

  /** A webhook that is late if there is one, or else one that has come before. */
  async deliver({ nth, newGuid }) {
    const late = this.#webhooks.filter(({ isHeard }) => !isHeard);
    const webhook = pick(late.length > 0 ? late : this.#webhooks, nth);
    if (!webhook) return;
    // A click has no id but its delivery's, so under a new one it is another click.
    const isAnother = newGuid && webhook.isHeard && webhook.delivery.event === 'check_run';
    if (!webhook.isHeard || isAnother) webhook.hear();
    await this.github.redeliver(webhook.delivery, { newGuid: newGuid && webhook.isHeard });
    webhook.isHeard = true;
  }

  finish() {
    const agent = this.#runningAgent;
    if (!agent) return;
    agent.isReleased = true;
    agent.open();
    this.promised.agentEnds();
  }

  async #send(webhook, isLate, act, hear = () => {}) {
    const known = this.github.deliveries.length;
    if (isLate) this.github.dropDeliveries(webhook);
    await act();
    const delivery = await this.github.until(() =>
      this.github.deliveries.slice(known).find(({ event, action }) => `${event}.${action}` === webhook),
    );
    this.#webhooks.push({ delivery, hear, isHeard: !isLate });
    if (!isLate) hear();
  }

  #nameOf({ id }) {
    return NAME.exec(this.#shown.get(id))[0];
  }

  #requestOf(agent) {
    return this.pr.requests.find(
      (request) => this.#shown.has(request.id) && this.#nameOf(request) === agent.name,
    );
  }

  get #runningAgent() {
    const agent = this.#agents.at(-1);
    return agent && !agent.isReleased && this.#requestOf(agent)?.title === 'Running' ? agent : undefined;
  }

  /** Until Lathe has nothing left to do but wait for an agent. */
  async #settle() {
    for (; ; await sleep(20)) {
      await this.stage.idle(['events', 'reports']);
      for (const { id, check } of this.pr.requests) {
        if (!this.#shown.has(id)) this.#shown.set(id, /^(`{4,})text\n([\s\S]*?)\n\1$/m.exec(check.text)[2]);
      }
      if (this.#runningAgent) return;
      if (!(await this.stage.redis((redis) => redis.exists(KEYS.busyGroups('runs')))))
        return this.stage.idle();
    }
  }

  async #compare() {
    const { repository } = this.pr;
    const changes = await repository.git('log', '--reverse', '--format=', '--name-only', 'feature');
    const pushed = changes.split('\n').filter((path) => NAME.test(path));
    const started = this.#agents.map(({ name }) => name);
    expect({ started, pushed }).toEqual({ started: this.promised.started, pushed: this.promised.pushed });
    for (const agent of this.#agents)
      expect(agent.text).toContain(this.#shown.get(this.#requestOf(agent).id));
    for (const name of pushed)
      expect(Number(await this.pr.text(name))).toBe(this.promised.pushesWhenShown(name));
  }
}
