import { z } from 'zod';
import { Text } from '../http/answers.ts';
import { FORBIDDEN, NOT_FOUND, parseAnswer, unless } from '../http/errors.ts';
import type { Scope } from '../scope.ts';

/** One page. */
export const MAX_ANNOTATIONS = 100;

const Annotation = z.object({
  path: z.string(),
  start_line: z.int(),
  annotation_level: Text,
  title: Text,
  message: Text,
});

/** What a check run says of lines of the code, as a compiler would print it. Errors come first. */
export async function annotationsOf({ call, repo }: Scope, check_run_id: number): Promise<string[]> {
  const query = { ...repo, check_run_id, per_page: MAX_ANNOTATIONS };
  const answer = await call(({ rest }) => unless([FORBIDDEN, NOT_FOUND], rest.checks.listAnnotations(query)));
  const annotations = answer ? parseAnswer(z.array(Annotation), answer) : [];
  return annotations
    .toSorted((a, b) => Number(b.annotation_level === 'failure') - Number(a.annotation_level === 'failure'))
    .map(({ path, start_line, annotation_level, title, message }) =>
      [`${path}:${start_line}`, annotation_level, title, message].filter(Boolean).join(': '),
    );
}
