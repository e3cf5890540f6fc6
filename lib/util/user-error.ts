/** An error that the person running Lathe can fix. Its message says how, and needs no stack trace. */
export class UserError extends Error {
  override name = 'UserError';
}
