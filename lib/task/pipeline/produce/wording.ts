import { stripVTControlCharacters } from 'node:util';
import { normalise } from '../../../domain/commands/markdown-ranges.ts';
import { cut } from '../../../domain/messages/text/markdown.ts';
import type { Wording } from '../../../domain/outcome/wording.ts';
import type { Redactor } from '../../../util/redact/redactor.ts';
import type { AgentResult } from '../../runners/agent.ts';
import type { Work } from '../progress.ts';

/** A message must fit beside the longest patch that an approver is shown. */
const KEPT_BYTES = { commitMessage: 4000, title: 1000, description: 24_000 };

/** What a turn leaves unsaid stands as the turn before it said it. */
export async function wordingOf(
  result: AgentResult | undefined,
  before: Work | undefined,
  redactor: Redactor,
): Promise<Wording> {
  // Redacted after it is cleaned and before it is cut, since a secret in parts is not recognised.
  const kept = async (text: string, bytes: number): Promise<string> =>
    cut(await redactor.redact(normalise(stripVTControlCharacters(text)).trim()), bytes, '… (cut short)');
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
