import { Refusal } from '../../domain/intent/refusal.ts';
import { secretsInData } from '../../util/redact/data.ts';
import type { Redactor } from '../../util/redact/redactor.ts';

/** For what goes into the audit log as it is. Redacted, it would no longer be what was approved. */
export async function refuseSecrets(
  redactor: Redactor,
  field: string,
  data: unknown,
  advice = 'Leave it out.',
): Promise<void> {
  const [secret] = await secretsInData(redactor, data);
  if (secret)
    throw new Refusal(
      'INVALID_FIELD',
      `${field}: it holds a secret (${secret.kind}), which the audit log would keep for good. ${advice}`,
    );
}
