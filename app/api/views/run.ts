import { makesPatch, runsAgent } from '../../../lib/domain/commands/table.ts';
import { repliesRecord } from '../../../lib/domain/feedback/record.ts';
import { LATHE, type Run as StoredRun, type TaskIntent } from '../../../lib/domain/intent/intent.ts';
import { approverOf, lastTransition, startOf } from '../../../lib/domain/intent/lifecycle.ts';
import { runStatusOf } from '../../../lib/domain/intent/run-status.ts';
import { isFinished } from '../../../lib/domain/intent/states.ts';
import { DOWNLOADS, downloadPath } from '../../../lib/domain/messages/result/left-out.ts';
import { failureText } from '../../../lib/domain/messages/result/outcome.ts';
import { applyCommand, hadAgent, notesOn } from '../../../lib/domain/messages/result/result.ts';
import { servicesOf } from '../../../lib/domain/messages/result/services.ts';
import { type Live, statusTitle } from '../../../lib/domain/messages/status.ts';
import { summaryOf } from '../../../lib/domain/messages/summary.ts';
import { shortSha } from '../../../lib/domain/messages/text/format.ts';
import type { Spending } from '../../../lib/domain/outcome/spending.ts';
import { modeOf } from '../../../lib/requests/runs/task-of.ts';
import type { Receipt, Run } from '../schemas/runs.ts';
import { comparisonOf } from './evals.ts';
import { locationOf } from './intent-brief.ts';
import { reflectionOf } from './library.ts';
import { blockedReasonOf, durationOf, errorOf, holdsOf, questionOf } from './run-ending.ts';

export interface RunFacts {
  intent: TaskIntent;
  run: StoredRun;
  spending: Spending;
  step: NonNullable<Live['progress']>['step'] | undefined;
}

export function runOf(facts: RunFacts): Run {
  const { intent, run, step } = facts;
  const { report } = run;
  const updatedAt = lastTransition(intent).timestamp;
  const startedAt = startOf(intent);
  return {
    id: run.id,
    intent_id: intent.id,
    sprite_name: run.sprite ?? null,
    command: intent.payload.command,
    mode: modeOf(intent),
    makes_patch: makesPatch(intent.payload.command),
    status: runStatusOf(intent),
    step: step ?? null,
    summary: summaryOf(intent),
    ...locationOf(intent),
    outcome: report
      ? {
          kind: report.outcome.kind,
          title: statusTitle(intent),
          verification: report.verification?.status ?? 'not_verified',
        }
      : null,
    reflection: report?.outcome.kind === 'reflected' ? reflectionOf(report.outcome) : null,
    comparison: report?.outcome.kind === 'evaluated' ? comparisonOf(report.outcome.comparison) : null,
    agent_summary: report?.agentSummary ?? null,
    ...repliesRecord(report?.replies, intent.payload.target.url),
    artifacts: artifactsOf(facts),
    services: report ? servicesOf(report).started : [],
    notes: report ? notesOn(report, run.sequel && 'notes' in run.sequel ? run.sequel : undefined) : [],
    ...objectionsOf(facts),
    downloads: (report?.archival.downloads ?? []).map((name) => ({
      name,
      path: downloadPath(run.id, name),
      holds: DOWNLOADS[name],
    })),
    apply_command: (report && applyCommand(report, intent.payload)) ?? null,
    receipt: receiptOf(facts),
    error: errorOf(intent),
    blocked_reason: blockedReasonOf(intent),
    question: questionOf(intent),
    answer: run.answer ?? null,
    started_at: startedAt,
    finished_at: isFinished(intent.state) ? updatedAt : null,
    inserted_at: startedAt,
    updated_at: updatedAt,
  };
}

function objectionsOf({ intent, run: { report } }: RunFacts): Pick<Run, 'obstacle' | 'holds'> {
  if (report?.outcome.kind === 'handed-over')
    return { obstacle: failureText(report, intent.payload), holds: holdsOf(report.outcome.risks) };
  return {
    obstacle: null,
    holds: holdsOf(report?.outcome.kind === 'held' ? report.outcome.hold : undefined),
  };
}

function artifactsOf({ intent, run: { report, sequel: followUp } }: RunFacts): Run['artifacts'] {
  const { htmlUrl } = intent.payload.repository;
  const { outcome, archival } = report ?? {};
  const proposed = outcome?.kind === 'reflected' ? outcome.pull : undefined;
  const pull = followUp?.kind === 'pull-request' ? followUp : proposed;
  const artifacts: (Run['artifacts'][number] | false)[] = [
    outcome?.kind === 'pushed' && {
      kind: 'commit',
      label: shortSha(outcome.commit),
      url: `${htmlUrl}/commit/${outcome.commit}`,
    },
    pull !== undefined && { kind: 'pull_request', label: `#${pull.number}`, url: pull.url },
    followUp?.kind === 'review' && {
      kind: 'review',
      label: `${followUp.posted} finding(s)`,
      url: followUp.url,
    },
    archival?.kind === 'archived' && {
      kind: 'archive',
      label: shortSha(archival.commit),
      url: `${htmlUrl}/tree/${archival.commit}/${archival.path}`,
    },
  ];
  return artifacts.filter((artifact) => artifact !== false);
}

function receiptOf({ intent, run: { report }, spending }: RunFacts): Receipt {
  const { runner, model, limits, command } = intent.payload;
  return {
    runner: (report ? hadAgent(report, intent.payload) : runsAgent(command)) ? runner : 'none',
    model: spending.model ?? model ?? null,
    cost_usd: spending.unpriced ? null : spending.costUsd,
    is_estimated: spending.isEstimated,
    budget_usd: limits.budgetUsd,
    requests: spending.requests,
    input_tokens: spending.inputTokens,
    cached_tokens: spending.cachedTokens,
    output_tokens: spending.outputTokens,
    duration_ms: durationOf(intent) ?? null,
    sandbox: report?.sandbox ?? null,
    requester: intent.requester,
    approver: approverOf(intent) ?? LATHE,
  };
}
