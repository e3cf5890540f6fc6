import type { Feedback, Material } from '../context/material.ts';
import { fingerprintsOf } from './handled.ts';
import type { GivenThread } from './reply.ts';

/** It decides only whether the result names the threads that got no answer. */
const SPEAKS_OF_REVIEWS = /\b(?:review\w*|comments|threads?|feedback|findings|suggestions)\b/i;

/** The threads and reviews that an agent can answer. `asksForAll` is for a request that has no other object. */
export function answerable(
  { here, linked, unresolved, instructions }: Material,
  asksForAll: boolean,
): GivenThread[] {
  const isNamed = !here && linked.length === 0 && SPEAKS_OF_REVIEWS.test(instructions);
  const given = (feedback: Feedback[], asked: GivenThread['asked']): GivenThread[] =>
    feedback.flatMap(({ thread, path, line, pull, said }) =>
      thread && said[0]
        ? { id: thread, path, line, pull, author: said[0].author, seen: fingerprintsOf(said), asked }
        : [],
    );
  return [
    ...given(here ? [here] : [], 'here'),
    ...given(linked, 'elsewhere'),
    ...given(unresolved, asksForAll || isNamed ? 'elsewhere' : undefined),
  ];
}
