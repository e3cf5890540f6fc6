import type { Repository } from './github.ts';

/** Public, internal and private, in that order. */
export function privacyOf({ isPrivate, isInternal }: Repository): number {
  if (isInternal) return 1;
  return isPrivate ? 2 : 0;
}
