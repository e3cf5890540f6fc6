import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { runsTrials } from '../../../lib/domain/commands/table.ts';
import { byteSize } from '../../../lib/domain/messages/context.ts';
import type { IntentDetail } from '../../api/schemas/intents.ts';
import { path } from '../api/client.ts';
import { dollars, duration, words } from '../text/format.ts';
import { Diff } from '../ui/diff.tsx';
import { Bullets, type Fact, Facts } from '../ui/facts.tsx';
import { Card } from '../ui/page.tsx';
import { Notice } from '../ui/states.tsx';
import { Block, Text, Time } from '../ui/text.tsx';
import { PlanCard } from './plan.tsx';

/** All that an approver must see: the warnings, the frozen input or the patch, and what an approval covers. */
export function Request({ intent }: { intent: IntentDetail }): ReactNode {
  const { warnings, holds, input, diff, commit_message, plan } = intent;
  return (
    <>
      {warnings.length > 0 && (
        <Notice tone="waiting" title="Warnings">
          <Bullets items={warnings} />
        </Notice>
      )}
      {holds.map(({ reason, paths, path_count }) => (
        <Notice key={reason} tone="waiting" title={reason}>
          {paths.length > 0 && <Bullets items={paths} total={path_count} />}
        </Notice>
      ))}
      {commit_message && (
        <Card title="Commit message">
          <Block>{commit_message}</Block>
        </Card>
      )}
      {diff && (
        <Card title="Patch" isFlush>
          <Diff diff={diff} isForApproval />
        </Card>
      )}
      {input && isEval(intent) && (
        <Card title="Fixtures" aside="Fixed before the first trial">
          <Bullets items={input.text.split('\n')} />
        </Card>
      )}
      {input && !isEval(intent) && <FrozenInput {...input} />}
      {plan && !input?.text.includes(plan.rendered_markdown) && <PlanCard plan={plan} />}
      <ApprovalScope intent={intent} />
    </>
  );
}

function isEval({ type, payload }: IntentDetail): boolean {
  return type === 'task' && runsTrials(payload.command);
}

function FrozenInput({ text, left_out, images, parts }: NonNullable<IntentDetail['input']>): ReactNode {
  return (
    <Card title="Frozen input" aside="What the agent is given">
      <Block>{text}</Block>
      {parts.length > 0 && (
        <ul className="bullets" aria-label="Parts">
          {parts.map(({ source, bytes, path }) => (
            <li key={path ?? source}>
              {path?.startsWith('/api/') ? (
                <a href={path} target="_blank" rel="noreferrer">
                  <Text>{source}</Text>
                </a>
              ) : (
                <Text>{source}</Text>
              )}
              : {byteSize(bytes)}
            </li>
          ))}
        </ul>
      )}
      {images
        .filter((image) => image.startsWith('/api/'))
        .map((image, index) => (
          <img key={image} className="attachment" src={image} alt={`Attachment ${index + 1}`} />
        ))}
      {left_out.length > 0 && (
        <Notice tone="neutral" title="Left out">
          <Bullets items={left_out} />
        </Notice>
      )}
    </Card>
  );
}

function ApprovalScope({ intent }: { intent: IntentDetail }): ReactNode {
  const { type, payload, metadata, expires_at, affected_resources, expected_side_effects } = intent;
  const isFreeForm = type === 'free-form';
  const frozen = Object.entries(isFreeForm ? {} : payload).map(([name, value]) =>
    factOf(name, value, isEval(intent)),
  );
  return (
    <Card title="What an approval covers">
      <p>{intent.covers}</p>
      <Facts
        facts={[
          ['Level', `${words(intent.classification)}: ${intent.classification_reason}`],
          ['Affects', affected_resources.length > 0 && <Bullets items={affected_resources} />],
          ['Side effects', expected_side_effects.length > 0 && <Bullets items={expected_side_effects} />],
          ['Rollback', intent.rollback_strategy],
          ['Made by', metadata.task_id && <Link href={path`/intents/${metadata.task_id}`}>This task</Link>],
          [
            'Takes over',
            metadata.earlier_run_id && (
              <Link href={path`/runs/${metadata.earlier_run_id}`}>The earlier run</Link>
            ),
          ],
          ...frozen,
          ['Expires', expires_at && <Time at={expires_at} />],
        ]}
      />
      {isFreeForm && <Block>{JSON.stringify(payload, null, 2)}</Block>}
    </Card>
  );
}

function factOf(name: string, value: unknown, hasTrials: boolean): Fact {
  if (value === null || typeof value === 'string') return [words(name), value];
  if (typeof value === 'boolean') return [words(name), value ? 'Yes' : 'No'];
  if (name === 'budget_usd') return ['Budget', dollars(Number(value))];
  if (name === 'estimated_usd') return ['Estimated cost', dollars(Number(value))];
  if (name === 'timeout_seconds')
    return ['Time limit', duration(1000 * Number(value)) + (hasTrials ? ' for each trial' : '')];
  return [words(name), JSON.stringify(value)];
}
