import type { Codebase } from './codebase.ts';
import type { InstallContext } from './install.ts';
import { failureOf } from './shell.ts';

/** Prints a line for each name, which is empty if the sandbox lacks it. Debian packages venv apart from Python. */
const SCRIPT = String.raw`
ask() {
  case $1 in
    python3-venv) python3 -c 'import venv, ensurepip; print(ensurepip.version())' ;;
    go) go version ;;
    node | npm | pnpm | yarn | python3 | cargo) "$1" --version ;;
    *) command -v -- "$1" ;;
  esac
}
for name; do
  answer=$(ask "$name" 2>/dev/null </dev/null) || answer=
  printf '%s\n' "$answer" | { read -r line; printf '%s\n' "$line"; }
done
`;

const DEADLINE_MS = 120_000;

/** Asks an empty sandbox which programs it has. Each is there with its version, or else its path. */
export async function probeTools(
  { scratch, settings }: InstallContext,
  { signal }: Codebase,
  names: string[],
): Promise<Map<string, string>> {
  const { env } = settings.setup;
  const { ending, stdout } = await scratch.use(async (sandbox) => {
    await sandbox.create();
    const argv = ['/bin/sh', '-c', SCRIPT, 'sh', ...names];
    return sandbox.run({ argv, env, signal, timeoutMs: DEADLINE_MS, maxOutputBytes: 1024 * 1024 });
  });
  signal.throwIfAborted();
  const failure = failureOf(ending);
  if (failure) throw new Error(`The search for the sandbox's programs ${failure}`);
  const answers = stdout.toString().split('\n');
  return new Map(names.map((name, index) => [name, answers[index] ?? '']));
}
