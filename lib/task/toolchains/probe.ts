import type { CommandEnv, Sandbox } from '../../infra/sandbox/sandbox.ts';
import { failureOf } from '../dependencies/shell.ts';
import type { ToolchainContext } from './install-program.ts';

/** Prints one line for each probe, which is empty if that failed. */
const SCRIPT = String.raw`
for probe; do
  if answer=$(sh -c "$probe" 2>/dev/null </dev/null); then
    printf '%s\n' "$answer" present | sed -n '/[[:alnum:]]/{p;q;}'
  else
    echo
  fi
done
`;

const DEADLINE_MS = 120_000;
/** Corepack's pnpm and yarn are no programs yet, and would fetch one from past the operator's mirror. */
const OFFLINE = { COREPACK_ENABLE_NETWORK: '0' };

/** Runs shell lines in an empty sandbox, and gives the first line that each printed. */
export async function probe(
  { scratch, settings }: ToolchainContext,
  lines: string[],
  signal: AbortSignal,
  envIn?: (sandbox: Sandbox) => CommandEnv,
): Promise<string[]> {
  const { ending, stdout } = await scratch.use(async (sandbox) => {
    await sandbox.create();
    const commandEnv = envIn?.(sandbox);
    return sandbox.run({
      ...commandEnv,
      argv: ['/bin/sh', '-c', SCRIPT, 'sh', ...lines],
      env: { ...settings.setup.env, ...commandEnv?.env, ...OFFLINE },
      signal,
      timeoutMs: DEADLINE_MS,
      maxOutputBytes: 1024 * 1024,
    });
  });
  signal.throwIfAborted();
  const failure = failureOf(ending);
  if (failure) throw new Error(`The search for the sandbox's programs ${failure}`);
  return stdout.toString().split('\n').slice(0, lines.length);
}

export function versionIn(answer: string): string | undefined {
  return (/\d+(\.\d+)+/.exec(answer) ?? /\d+/.exec(answer))?.[0] ?? (answer ? 'unknown' : undefined);
}
