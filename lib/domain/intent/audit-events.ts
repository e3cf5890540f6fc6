export const AUDIT_EVENTS = [
  'transition',
  'head-advanced',
  'denial',
  'message-sent',
  'message-delivered',
  'token-created',
  'token-revoked',
  'session-input',
  'restored',
] as const;
