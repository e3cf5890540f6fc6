export const AUDIT_EVENTS = [
  'transition',
  'head-advanced',
  'denial',
  'message-sent',
  'message-delivered',
  'token-created',
  'token-revoked',
  'secret-set',
  'secret-removed',
  'secret-rekeyed',
  'session-input',
  'restored',
] as const;
