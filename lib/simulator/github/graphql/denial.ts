/** An error that a correct query can get. Any other is a violation. */
export class Denial extends Error {
  readonly type: string;

  constructor(type: 'NOT_FOUND' | 'FORBIDDEN' | 'UNPROCESSABLE', message: string) {
    super(message);
    this.type = type;
  }
}
