/** Each may do all that those before it may. */
export const TOKEN_ROLES = ['viewer', 'operator', 'admin'] as const;
