/** Why a Sprite cannot do as it was asked, in words for the operator. */
export class Obstacle extends Error {
  override name = 'Obstacle';
  readonly code: 'INVALID_STATE' | 'INVALID_STATE_TRANSITION' | 'UPSTREAM_API_ERROR' | 'UNAVAILABLE';

  constructor(code: Obstacle['code'], message: string) {
    super(message);
    this.code = code;
  }
}
