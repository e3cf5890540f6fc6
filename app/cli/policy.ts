import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { MAX_POLICY_BYTES, parsePolicy } from '../../lib/domain/policy/policy-file.ts';
import { POLICY_PATH, problemIn } from '../../lib/domain/policy/policy-problem.ts';
import { DEFAULT_RUNNER } from '../../lib/util/settings/runner-names.ts';
import { UserError } from '../../lib/util/user-error.ts';

const READ_ERRORS: Record<string, string> = {
  ENOENT: 'does not exist',
  EISDIR: 'is a folder',
  EACCES: 'may not be read by this user',
};

/** Prints each problem. True if there is none. */
export async function checkPolicyFile(file: string, print: (line: string) => void): Promise<boolean> {
  // Which runner the operator prefers has no bearing on whether a file is valid.
  const parsed = parsePolicy(await readStart(file), DEFAULT_RUNNER);
  if ('policy' in parsed) {
    print(`${file} is valid.${file.endsWith('.yaml') ? ` Lathe reads it only as ${POLICY_PATH}.` : ''}`);
    return true;
  }
  for (const problem of parsed.problems) print(problemIn(file, problem));
  return false;
}

/** One byte past the limit is enough to refuse a file. */
async function readStart(file: string): Promise<Buffer> {
  try {
    return await buffer(createReadStream(file, { end: MAX_POLICY_BYTES }));
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException;
    const reason = READ_ERRORS[code] ?? `cannot be read (${message})`;
    throw new UserError(`${file} ${reason}. Name the settings file, usually ${POLICY_PATH}.`);
  }
}
