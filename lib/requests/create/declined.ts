/** A request that is answered with a reply instead of an Intent. */
export class Declined extends Error {
  readonly reply: string;

  constructor(reason: string, reply: string) {
    super(reason);
    this.reply = reply;
  }
}
