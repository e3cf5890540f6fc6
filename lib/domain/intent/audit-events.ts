export const AUDIT_EVENTS = [
  'transition',
  'head-advanced',
  'denial',
  'token-created',
  'token-revoked',
  'session-input',
  'restored',
] as const;
