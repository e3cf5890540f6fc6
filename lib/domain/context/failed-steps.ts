import { CLEAN_UP, withoutTimestamp } from '../messages/text/log-excerpt.ts';
import { LogDigest } from './log-digest.ts';

export const MAX_STEPS = 10;
const STEP_BYTES = 60_000;
const STEP_START = '##[group]Run ';

/** Takes an Actions job's log, line by line. Keeps the output of each step in which GitHub marked an error. */
export class FailedSteps {
  readonly #failed: string[] = [];
  #surplus = 0;
  #step = new LogDigest(STEP_BYTES);
  #hasFailed = false;
  #isCleaningUp = false;
  /** Where a job that was killed had got to. */
  #lastOfItsOwn?: LogDigest;

  add(stamped: string): void {
    const line = withoutTimestamp(stamped).trimEnd();
    const startsCleanUp = CLEAN_UP.test(line);
    if (startsCleanUp || line.startsWith(STEP_START)) this.#endStep();
    this.#isCleaningUp ||= startsCleanUp;
    this.#hasFailed ||= line.startsWith('##[error]');
    this.#step.add(line);
  }

  /** `surplus` counts the failed steps past the limit. */
  finish(): { steps: string[]; surplus: number } {
    this.#endStep();
    const steps = this.#failed.length > 0 ? this.#failed : [this.#lastOfItsOwn?.text() ?? ''];
    return { steps: steps.map((step) => step.trimEnd()), surplus: this.#surplus };
  }

  #endStep(): void {
    if (this.#hasFailed && this.#failed.length < MAX_STEPS) this.#failed.push(this.#step.text());
    else if (this.#hasFailed) this.#surplus++;
    if (!this.#isCleaningUp) this.#lastOfItsOwn = this.#step;
    this.#step = new LogDigest(STEP_BYTES);
    this.#hasFailed = false;
  }
}
