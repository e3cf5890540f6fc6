/** docs/using/api.md says what causes each. */
export const REFUSAL_CODES = [
  'INVALID_BODY',
  'UNAUTHORIZED',
  'FORBIDDEN',
  'NOT_FOUND',
  'INTENT_NOT_FOUND',
  'RUN_NOT_FOUND',
  'SPRITE_NOT_FOUND',
  'SESSION_NOT_FOUND',
  'SKILL_NOT_FOUND',
  'REPO_NOT_FOUND',
  'EVAL_NOT_FOUND',
  'BODY_TOO_LARGE',
  'MISSING_FIELD',
  'INVALID_FIELD',
  'INVALID_KIND',
  'INVALID_SOURCE_TYPE',
  'INVALID_TAGS',
  'INVALID_STATE',
  'INVALID_STATE_TRANSITION',
  'SPRITE_ALREADY_EXISTS',
  'TASK_REFUSED',
  'RATE_LIMITED',
  'INTERNAL_ERROR',
  'UPSTREAM_API_ERROR',
  'UNAVAILABLE',
] as const;
export type RefusalCode = (typeof REFUSAL_CODES)[number];

/** Why a call of the API was not carried out, in words for its caller. */
export class Refusal extends Error {
  override name = 'Refusal';
  readonly code: RefusalCode;

  constructor(code: RefusalCode, message: string) {
    super(message);
    this.code = code;
  }
}
