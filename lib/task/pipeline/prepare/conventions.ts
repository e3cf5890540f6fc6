import { type CommitStyle, styleOf } from '../../../domain/messages/commit/style.ts';
import { gitFact } from '../../../infra/git/git.ts';
import { isOrdinaryFile } from '../../../infra/git/listing.ts';
import type { Mirror } from '../../../infra/git/mirror.ts';
import { pathText } from '../../../infra/git/paths.ts';
import { listTree } from '../../../infra/git/trees.ts';
import type { Source } from '../task.ts';

const COMMITS_READ = 60;
const LINTER_CONFIG = /^(?:\.config\/|\.github\/)?(?:\.commitlintrc(?:\.\w+)?|commitlint\.config\.\w+)$/;
const GUIDE = /^(?:\.github\/|docs\/)?(?:contributing(?:\.\w+)?|\.gitlint|\.gitmessage(?:\.txt)?)$/i;

/** A file of the default branch. */
export interface TrunkFile {
  name: string;
  text(): Promise<string>;
}

/** How the default branch's commits are written. A pull request has no say in it. */
export interface Conventions {
  style: CommitStyle;
  /** Newest first. */
  subjects: string[];
  /** The files that may say more. */
  guides: string[];
}

export async function readConventions(mirror: Mirror, trunk: Source['trunk']): Promise<Conventions> {
  const files = await trunkFiles(mirror, trunk, (name) =>
    [LINTER_CONFIG, GUIDE, /^package\.json$/].some((pattern) => pattern.test(name)),
  );
  const configs = files.filter(({ name }) => !GUIDE.test(name));
  const texts = await Promise.all(configs.map(({ text }) => text()));
  const subjects = await recentSubjects(mirror, trunk.sha);
  const guides = files.map(({ name }) => name).filter((name) => name !== 'package.json');
  return { style: styleOf(subjects, texts.join('\n')), subjects, guides };
}

/** No link is followed, since it could lead to a file that agents are not given. */
export async function trunkFiles(
  mirror: Mirror,
  { sha, branch }: Source['trunk'],
  isWanted: (name: string) => boolean,
): Promise<TrunkFile[]> {
  await mirror.obtain(sha, `refs/heads/${branch}`);
  return (await listTree(mirror, sha)).filter(isOrdinaryFile).flatMap(({ path, id }) => {
    const name = pathText(path);
    // TextDecoder drops a byte order mark.
    const text = async (): Promise<string> =>
      new TextDecoder().decode(await gitFact(mirror, ['cat-file', 'blob'], [id]));
    return isWanted(name) ? { name, text } : [];
  });
}

/** People's alone. A bot has a style of its own, and Lathe is not to learn from itself. */
async function recentSubjects(mirror: Mirror, tip: string): Promise<string[]> {
  const format = '--format=%an%x00%(trailers:key=Lathe-Run,keyonly,separator=)%x00%s';
  const log = await gitFact(mirror, ['log', '--no-merges', `--max-count=${COMMITS_READ}`, format], [tip]);
  return log
    .toString()
    .split('\n')
    .flatMap((line) => {
      const [author = '', ownTrailer, subject] = line.split('\0');
      return subject && !ownTrailer && !author.endsWith('[bot]') && !subject.startsWith('Revert "')
        ? subject
        : [];
    });
}
