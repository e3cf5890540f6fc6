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

/** `lathe policy check` */
export async function checkPolicyFile(file: string): Promise<void> {
  // Which runner the operator prefers has no bearing on whether a file is valid.
  const parsed = parsePolicy(await readStart(file), DEFAULT_RUNNER);
  const aside = file.endsWith('.yaml') ? ` Lathe reads it only as ${POLICY_PATH}.` : '';
  if ('policy' in parsed) return console.log(`${file} is valid.${aside}`);
  for (const problem of parsed.problems) console.log(problemIn(file, problem));
  process.exitCode = 1;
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
