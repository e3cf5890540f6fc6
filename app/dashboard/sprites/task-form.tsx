import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { Sprite } from '../../api/schemas/fleet.ts';
import { TaskReceipt } from '../../api/schemas/intents.ts';
import { path, send } from '../api/client.ts';
import { Field, Form, type Values } from '../ui/form.tsx';
import { Card } from '../ui/page.tsx';

export function TaskForm({ sprite: { id, repo } }: { sprite: Sprite }): ReactNode {
  const [, navigate] = useLocation();
  async function propose(values: Values): Promise<void> {
    const task = { ...values, task_kind: 'dashboard' };
    const { intent_id } = await send(TaskReceipt, 'POST', path`/api/sprites/${id}/tasks`, task);
    navigate(path`/intents/${intent_id}`);
  }
  return (
    <Card title="New task" aside="It waits for the gate, and ends in a pull request">
      <Form action="Propose task" submit={propose}>
        <Field label="Instructions" name="instructions" rows={3} required maxLength={20_000} />
        <div className="pair">
          <Field label="Repository" name="repo" defaultValue={repo ?? ''} placeholder="owner/name" required />
          <Field label="Base branch" name="base_branch" placeholder="The default branch" />
        </div>
        <Field label="Pull request title" name="pr_title" placeholder="Optional" maxLength={240} />
      </Form>
    </Card>
  );
}
