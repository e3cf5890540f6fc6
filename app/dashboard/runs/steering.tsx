import { type ReactNode, useState } from 'react';
import type { IntentDetail } from '../../api/schemas/intents.ts';
import { call, path } from '../api/client.ts';
import { Field, Form, type Values } from '../ui/form.tsx';
import { Card } from '../ui/page.tsx';
import { Prose, Text } from '../ui/text.tsx';

/** What people have said to the agent, and a field for more while it can be told. */
export function Steering({ intent: { id, messages, actions } }: { intent: IntentDetail }): ReactNode {
  // What is being typed outlasts the run, whose end would otherwise take the field away.
  const [hasDraft, setHasDraft] = useState(false);
  async function send(values: Values): Promise<void> {
    await call('POST', path`/api/intents/${id}/steer`, values);
    setHasDraft(false);
  }
  const maySteer = actions.includes('steer') || hasDraft;
  if (!maySteer && messages.length === 0) return null;
  return (
    <Card title="Messages for the agent">
      {messages.map((message) => (
        <div key={message.id}>
          <p className="muted small">
            {message.delivered_at ? 'Delivered' : 'Not delivered'}, from <Text>{message.sender}</Text>
          </p>
          <Prose>{message.text}</Prose>
        </div>
      ))}
      {maySteer && (
        <Form action="Send" submit={send} onEdit={({ text }) => setHasDraft(text !== undefined)}>
          <Field
            label="Your message"
            name="text"
            hint="It is shown on GitHub, and archived with the run."
            rows={2}
            required
          />
        </Form>
      )}
    </Card>
  );
}
