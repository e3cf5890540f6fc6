import { announce } from '../announce.ts';
import type { Files } from '../git/commits.ts';
import { checkRunJson, checkSuiteJson } from '../json/checks.ts';
import { closePull } from '../pulls.ts';
import { type CheckRun, checkRunsOf, headRef, type Pull } from '../state.ts';
import type { Delivery } from '../webhooks.ts';
import { SimulatedIssue } from './issue.ts';
import { pushCommit } from './pushing.ts';

/** What people do on a pull request. Nobody's role is checked here: that is for the App to do. */
export class SimulatedPullRequest extends SimulatedIssue<Pull> {
  /** The runs on every commit that has been the head, oldest first. Each one is live. */
  get checkRuns(): CheckRun[] {
    return checkRunsOf(this.repository, this.state);
  }

  /** Waits for a push that is under way. */
  headSha(): Promise<string> {
    return this.repository.git.exclusively(async () => this.state.headSha);
  }

  /** With `force`, the new commit replaces the head, whose files it keeps. */
  push(login: string, files: Files, options: { force?: boolean; message?: string } = {}): Promise<string> {
    return pushCommit(this.simulation, this.repository, headRef(this.state), {
      by: login,
      files,
      ...options,
    });
  }

  async close(login: string): Promise<Delivery> {
    return (await closePull(this.simulation, this.repository, this.state, login)).delivered;
  }

  async deleteFork(): Promise<void> {
    if (!this.state.fork) throw new Error(`#${this.number} is not from a fork.`);
    this.state.fork.isDeleted = true;
    this.simulation.world.changes.notify();
  }

  /** The button may be gone by now, as on a page that has not been reloaded, but it must have been there. */
  async press(login: string, checkRun: Pick<CheckRun, 'id'>, identifier: string): Promise<Delivery> {
    const run = this.#runWith(checkRun.id);
    if (!run.offered.includes(identifier)) {
      throw new Error(`The check run "${run.name}" has never had a button "${identifier}".`);
    }
    const check_run = await checkRunJson(this.simulation.world, this.repository, run);
    const subject = { check_run, requested_action: { identifier } };
    return announce(this.simulation, this.repository, 'check_run.requested_action', login, subject);
  }

  async rerun(login: string, checkRun: Pick<CheckRun, 'id'>): Promise<Delivery> {
    const check_run = await checkRunJson(this.simulation.world, this.repository, this.#runWith(checkRun.id));
    return announce(this.simulation, this.repository, 'check_run.rerequested', login, { check_run });
  }

  /** "Re-run all checks", on the commit of the newest check run. */
  async rerunSuite(login: string): Promise<Delivery> {
    const run = this.checkRuns.at(-1);
    if (!run) throw new Error(`#${this.number} has no checks to run again.`);
    const check_suite = await checkSuiteJson(this.simulation.world, this.repository, run);
    return announce(this.simulation, this.repository, 'check_suite.rerequested', login, { check_suite });
  }

  #runWith(id: number): CheckRun {
    const run = this.checkRuns.find((each) => each.id === id);
    if (!run) throw new Error(`#${this.number} has no check run ${id}.`);
    return run;
  }
}
