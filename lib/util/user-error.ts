/** A fault that the person running Lathe can mend. Its message says how, and needs no stack trace. */
export class UserError extends Error {
  override name = 'UserError';
}
