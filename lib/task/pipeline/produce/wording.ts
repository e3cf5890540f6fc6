import { cut } from '../../../domain/messages/text/markdown.ts';
import type { Wording } from '../../../domain/outcome/wording.ts';
import type { Redactor } from '../../../util/redact/redactor.ts';
import type { AgentResult } from '../../runners/agent.ts';
import type { Work } from '../progress.ts';

const KEPT_BYTES = { commitMessage: 8000, title: 1000, description: 24_000 };

/** What a turn leaves unsaid stands as the turn before it said it. */
export async function wordingOf(
  result: AgentResult | undefined,
  before: Work | undefined,
  redactor: Redactor,
): Promise<Wording> {
  // Redacted before it is cut, since half a secret is not recognised.
  const kept = async (text: string, bytes: number): Promise<string> =>
    cut(await redactor.redact(text.trim()), bytes);
  const field = async (name: keyof Wording): Promise<string | undefined> => {
    const text = result?.[name]?.trim() || before?.wording?.[name];
    return text && kept(text, KEPT_BYTES[name]);
  };
  return {
    commitMessage: await field('commitMessage'),
    title: await field('title'),
    description: await field('description'),
  };
}
