import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { IntentBrief, type IntentDetail } from '../../api/schemas/intents.ts';
import { call, path, send } from '../api/client.ts';
import { words } from '../text/format.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Action, Checkbox, Field } from '../ui/form.tsx';
import { Text } from '../ui/text.tsx';

/** Buttons for the actions that the API allows this caller. */
export function IntentActions({ intent }: { intent: IntentDetail }): ReactNode {
  const [, navigate] = useLocation();
  const { id, actions, classification, repo, subject } = intent;
  const control = (action: string, body?: object): Promise<unknown> =>
    call('POST', path`/api/intents/${id}/${action}`, body);
  async function retry(body?: object): Promise<void> {
    const next = await send(IntentBrief, 'POST', path`/api/intents/${id}/retry`, body);
    navigate(path`/intents/${next.id}`);
  }
  const summary = (
    <p>
      <Text>{intent.summary}</Text>
    </p>
  );
  const ending = (['reject', 'cancel'] as const).find((action) => actions.includes(action));
  return (
    <>
      {actions.includes('approve') &&
        (classification === 'dangerous' ? (
          <Dialog
            opener="Approve"
            openerClass="primary"
            title="Approve a dangerous request?"
            action="Approve it"
            isDangerous
            submit={() => control('approve')}
          >
            {summary}
            <p className="muted">
              Why it is dangerous: <Text>{intent.classification_reason}</Text>
            </p>
          </Dialog>
        ) : (
          <Action className="primary" act={() => control('approve')}>
            Approve
          </Action>
        ))}
      {ending && (
        <Dialog
          key={ending}
          opener={words(ending)}
          title={`${words(ending)} this request?`}
          action={`${words(ending)} it`}
          isDangerous
          submit={({ reason, publish }) => control(ending, { reason, publish_reason: Boolean(publish) })}
        >
          {summary}
          <Field label="Reason" name="reason" hint="Optional. It goes in the audit log." maxLength={500} />
          {subject && !subject.name.startsWith('task-') && (
            <Checkbox name="publish">
              Also post the reason on GitHub, where everyone who can see <Text>{repo ?? ''}</Text> can read it
            </Checkbox>
          )}
        </Dialog>
      )}
      {actions.includes('retry') && <Action act={() => retry()}>Retry</Action>}
      {actions.includes('retry') && intent.state !== 'completed' && (
        <Action act={() => retry({ fresh: true })}>Start over</Action>
      )}
    </>
  );
}
