import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Sprite } from '../../api/schemas/fleet.ts';
import { SkillBrief } from '../../api/schemas/skills.ts';
import { list, path } from '../api/client.ts';
import { Card } from '../ui/page.tsx';
import { Loaded } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';

export function Skills({ sprite: { id, repo } }: { sprite: Sprite }): ReactNode {
  const query = useQuery({
    queryKey: ['skills', id, repo],
    queryFn: async () => (repo ? (await list(SkillBrief, path`/api/sprites/${id}/skills`)).data : []),
  });
  const none = repo
    ? "Its repository's harness has no skills yet."
    : 'A Sprite has the skills of its repository.';
  return (
    <Card title="Skills">
      <Loaded query={query}>
        {(skills) => (
          <>
            {skills.length === 0 && <p className="muted">{none}</p>}
            {skills.map(({ name, description }) => (
              <div key={name}>
                <strong>
                  <Text>{name}</Text>
                </strong>
                <p className="muted">
                  <Text>{description}</Text>
                </p>
              </div>
            ))}
          </>
        )}
      </Loaded>
    </Card>
  );
}
