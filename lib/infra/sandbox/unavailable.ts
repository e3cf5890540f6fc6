import { UserError } from '../../util/user-error.ts';

/** This machine cannot run the sandbox. The message gives the cause, and how to mend it. */
export class SandboxUnavailable extends UserError {
  override name = 'SandboxUnavailable';
  readonly causeAndRemedy: string;

  constructor(causeAndRemedy: string) {
    super(`${causeAndRemedy}\nOr set LATHE_SANDBOX=none, which lets agents reach all that Lathe can.`);
    this.causeAndRemedy = causeAndRemedy;
  }
}
