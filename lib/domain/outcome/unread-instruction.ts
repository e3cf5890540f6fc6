import { z } from 'zod';

/** Why an agent did not get one of the project's or the harness's instruction files as it was written. */
export const UnreadInstruction = z.object({
  path: z.string(),
  /** The import that was not followed, if the problem is not in the file itself. */
  imports: z.string().optional(),
  because: z.enum([
    'missing',
    'outside',
    'submodule',
    'loop',
    'filtered',
    'too-deep',
    'too-large',
    'encrypted',
    'lfs',
    'binary',
    'not-utf-8',
    'empty',
    'link',
  ]),
});
export type UnreadInstruction = z.infer<typeof UnreadInstruction>;
export type Cause = UnreadInstruction['because'];
