import { stateAfter } from '../../lib/domain/intent/lifecycle.ts';
import { NO_SPENDING } from '../../lib/domain/outcome/spending.ts';
import { defaultPolicy } from '../../lib/domain/policy/policy.ts';
import { checkContent } from '../../lib/requests/reporting/check-content.ts';

const NONE = { first: [], total: 0 };
const REPORT = {
  ...{ files: NONE, dropped: NONE, testEdits: NONE, blocked: [], spending: NO_SPENDING },
  ...{ repairs: { rounds: 0 }, durationMs: 0, sandbox: 'bwrap' },
  archival: { kind: 'archived', commit: 'c'.repeat(40), path: 'run', hasPatch: true },
};
const PAYLOAD = {
  ...{ type: 'task', command: 'process', runner: 'command', flags: {}, headSha: 'a'.repeat(40) },
  repository: { htmlUrl: 'http://localhost/acme/project', cloneUrl: 'http://localhost/acme/project.git' },
  target: { kind: 'pr', headBranch: 'work', baseBranch: 'main' },
  input: { text: '', images: [], leftOut: [] },
  limits: { budgetUsd: 1, timeoutMs: 3000 },
  policy: defaultPolicy('command'),
};

/** What a person sees on GitHub of a run that ended with this report. */
export function shown(report, { diff = undefined, ...payload } = {}) {
  const state = stateAfter(report.outcome);
  const intent = {
    ...{ id: 'int_local', state, requester: 'writer', payload: { ...PAYLOAD, ...payload } },
    log: [{ from: 'running', to: state, actor: 'system:lathe', reason: '', timestamp: '2026-01-01T00:00Z' }],
    run: { id: 'run_local', leg: 1, report: { ...REPORT, ...report } },
  };
  const check = checkContent(intent, { now: new Date(0), diff });
  return { title: check.title, body: check.summary, page: check.text, conclusion: check.state };
}
