import { type KeptProposal, MAX_PROPOSALS, Proposal } from '../../../domain/outcome/proposal.ts';
import { mergeUses } from '../../../domain/outcome/skill-use.ts';
import type { Redactor } from '../../../util/redact/redactor.ts';
import { skillsLoadedBy, storedName, usesIn } from '../../harness/skill-use.ts';
import { traceOf } from '../../runners/trace.ts';
import { isOrdinaryWork } from '../modes.ts';
import type { Session } from '../produce/agent-session.ts';
import type { Work } from '../progress.ts';
import type { Task } from '../task.ts';

/** What a turn adds to all that Lathe learns from. A fork's run adds nothing, since a stranger shaped it. */
export async function capture(
  { mode, source, runner, policy }: Task,
  { run, prepared, before }: Session & { before: Work | undefined },
  { redactor, hasSecret }: { redactor: Redactor; hasSecret: boolean },
): Promise<Pick<Work, 'skillsUsed' | 'skills' | 'trace' | 'proposals'>> {
  const loaded = run.events.flatMap(skillsLoadedBy).map((name) => storedName(prepared.skills, name));
  const skillsUsed = [...new Set([...(before?.skillsUsed ?? []), ...loaded])];
  const result = run.ending.kind === 'finished' ? run.ending.result : undefined;
  if (!isOrdinaryWork(mode) || source.isFork) {
    // One more than the promoter takes, so that it sees a set that is too large.
    const proposals = result?.proposals
      ?.slice(0, MAX_PROPOSALS + 1)
      .map((each) => redactedProposal(each, redactor));
    return { skillsUsed, proposals: proposals && (await Promise.all(proposals)) };
  }
  // An agent that never got to a first word has passed over no skill.
  const uses = run.events.some(({ kind }) => kind !== 'started')
    ? usesIn(run.events, prepared.skills, runner)
    : [];
  return {
    skillsUsed,
    skills: mergeUses([...(before?.skills ?? []), ...uses]),
    trace: policy.skills.learn && !hasSecret ? await traceOf(run.events, redactor, before?.trace) : undefined,
  };
}

async function redactedProposal(proposal: Proposal, redactor: Redactor): Promise<KeptProposal> {
  let hadSecret = false;
  async function redacted(value: unknown): Promise<unknown> {
    if (Array.isArray(value)) return Promise.all(value.map(redacted));
    if (typeof value !== 'string') return value;
    const text = await redactor.redact(value);
    hadSecret ||= text !== value;
    return text;
  }
  const fields = Object.entries(proposal).map(async ([name, value]) => [name, await redacted(value)]);
  const kept = Proposal.parse(Object.fromEntries(await Promise.all(fields)));
  return { ...kept, hadSecret };
}
