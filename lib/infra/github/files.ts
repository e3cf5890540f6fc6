import { z } from 'zod';
import { GitHubError } from './github.ts';
import { NOT_FOUND, parseAnswer, unless } from './http/errors.ts';
import type { Scope } from './scope.ts';

/** GitHub follows a link to a file in the repository by itself, and leaves a file over 1 MB unencoded and empty. */
const Content = z.union([
  z.array(z.unknown()).transform(() => 'a folder, not a file'),
  z.object({ submodule_git_url: z.string() }).transform(() => 'a submodule, not a file'),
  z.object({ type: z.literal('symlink') }).transform(() => 'a link to no file in the repository'),
  z.object({ encoding: z.literal('none') }).transform(() => 'larger than 1 MB'),
  z
    .object({ encoding: z.literal('base64'), content: z.string() })
    .transform(({ content }) => Buffer.from(content, 'base64')),
]);

export async function readFile(
  { call, repo }: Scope,
  path: string,
  ref?: string,
): Promise<Buffer | undefined> {
  const answer = await call(({ rest }) => unless([NOT_FOUND], rest.repos.getContent({ ...repo, path, ref })));
  if (!answer) return undefined;
  const content = parseAnswer(Content, answer);
  if (typeof content === 'string') throw new GitHubError(`${path} is ${content}.`, { status: answer.status });
  return content;
}
