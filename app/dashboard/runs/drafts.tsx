import { createContext, type ReactNode, useState } from 'react';
import type { Run } from '../../api/schemas/runs.ts';
import { useRun } from '../api/queries.ts';
import type { Values } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { Block, Prose } from '../ui/text.tsx';

/** An answer that was typed but not yet accepted. */
interface Draft {
  runId: string;
  question: NonNullable<Run['question']>;
  values: Values;
}

/** Saves a draft, or discards it if it has no values. */
export const KeepDraft = createContext<(draft: Draft) => void>(() => {});

/** Keeps a typed answer on the page after its question disappears, as when someone else answers first. */
export function Drafts({ children }: { children: ReactNode }): ReactNode {
  const [drafts, setDrafts] = useState<Record<string, Draft>>({});
  const keep = (draft: Draft): void =>
    setDrafts((before) => ({ ...before, [`${draft.runId} ${draft.question.id}`]: draft }));
  return (
    <KeepDraft value={keep}>
      {Object.entries(drafts)
        .filter(([, { values }]) => Object.keys(values).length > 0)
        .map(([key, draft]) => (
          <UnsentAnswer key={key} {...draft} dismiss={() => keep({ ...draft, values: {} })} />
        ))}
      {children}
    </KeepDraft>
  );
}

function UnsentAnswer({ runId, question, values, dismiss }: Draft & { dismiss(): void }): ReactNode {
  const run = useRun(runId).data;
  if (!run || run.question?.id === question.id) return null;
  return (
    <div role="alert">
      <Notice tone="waiting" title="Your answer was not given to the agent">
        <div className="stack">
          <Prose>{`This question is no longer open: ${question.prompt}`}</Prose>
          <Block>{Object.values(values).join('\n\n')}</Block>
          <div className="row">
            <button type="button" onClick={dismiss}>
              Dismiss
            </button>
          </div>
        </div>
      </Notice>
    </div>
  );
}
