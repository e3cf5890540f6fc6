/** Each code's HTTP status. docs/using/api.md says what causes each. */
export const STATUSES = {
  INVALID_BODY: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  INTENT_NOT_FOUND: 404,
  RUN_NOT_FOUND: 404,
  SPRITE_NOT_FOUND: 404,
  SESSION_NOT_FOUND: 404,
  SKILL_NOT_FOUND: 404,
  REPO_NOT_FOUND: 404,
  EVAL_NOT_FOUND: 404,
  BODY_TOO_LARGE: 413,
  MISSING_FIELD: 422,
  INVALID_FIELD: 422,
  INVALID_KIND: 422,
  INVALID_SOURCE_TYPE: 422,
  INVALID_TAGS: 422,
  INVALID_STATE: 422,
  INVALID_STATE_TRANSITION: 422,
  SPRITE_ALREADY_EXISTS: 422,
  TASK_REFUSED: 422,
  RATE_LIMITED: 429,
  INTERNAL_ERROR: 500,
  UPSTREAM_API_ERROR: 502,
  UNAVAILABLE: 503,
};
export type RefusalCode = keyof typeof STATUSES;
export const REFUSAL_CODES = Object.keys(STATUSES) as RefusalCode[];

/** Why a call of the API was not carried out, in words for its caller. */
export class Refusal extends Error {
  override name = 'Refusal';
  readonly code: RefusalCode;

  constructor(code: RefusalCode, message: string) {
    super(message);
    this.code = code;
  }
}
