import type { ReactNode } from 'react';
import type { Sprite } from '../../api/schemas/fleet.ts';
import { call, path } from '../api/client.ts';
import { useHasRole } from '../api/login.ts';
import { Dialog } from '../ui/dialog.tsx';
import { Action, Field } from '../ui/form.tsx';
import { Icon } from '../ui/icon.tsx';
import { Card } from '../ui/page.tsx';
import { Text } from '../ui/text.tsx';

export function Tags({ sprite: { id, tags } }: { sprite: Sprite }): ReactNode {
  const isOperator = useHasRole('operator');
  const set = (name: string, value: string | null): Promise<unknown> =>
    call('PUT', path`/api/sprites/${id}/tags`, { tags: { [name]: value } });
  const adder = (
    <Dialog
      opener="Set a tag"
      openerClass="quiet"
      title="Set a tag"
      action="Save"
      submit={({ name = '', value = '' }) => set(name, value)}
    >
      <Field label="Name" name="name" required />
      <Field
        label="Value"
        name="value"
        required
        hint="The tag repo, as owner/name, ties the Sprite to a repository."
      />
    </Dialog>
  );
  return (
    <Card title="Tags" aside={isOperator && adder}>
      {Object.keys(tags).length === 0 && <p className="muted">No tags.</p>}
      {Object.entries(tags).map(([name, value]) => (
        <div key={name} className="row spread tag">
          <code>
            <Text>{`${name}: ${value}`}</Text>
          </code>
          {isOperator && (
            <Action className="quiet" act={() => set(name, null)}>
              <Icon name="close" />
              <span className="for-readers">
                Remove the tag <Text>{name}</Text>
              </span>
            </Action>
          )}
        </div>
      ))}
    </Card>
  );
}
