/** The values of `LATHE_SANDBOX`. Each has a provider in `lib/infra/sandbox/registry.ts`. */
export const SANDBOX_NAMES = ['bwrap', 'none'] as const;
export type SandboxName = (typeof SANDBOX_NAMES)[number];
