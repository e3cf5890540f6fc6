import type { ReactNode } from 'react';
import type { IntentBrief } from '../../api/schemas/intents.ts';
import { words } from '../text/format.ts';
import { OutsideLink, Text } from '../ui/text.tsx';

type Place = Pick<IntentBrief, 'repo' | 'subject'>;

export function placeOf({ repo, subject }: Place): string {
  return [repo, subject?.name].filter(Boolean).join(' · ');
}

/** Where an Intent comes from, in a few words. */
export function originOf(intent: IntentBrief): string {
  return placeOf(intent) || `${words(intent.source.type)} · ${intent.source.id}`;
}

export function Origin({ repo, subject }: Place): ReactNode {
  const place = placeOf({ repo, subject });
  return subject ? <OutsideLink url={subject.url}>{place}</OutsideLink> : <Text>{place}</Text>;
}
