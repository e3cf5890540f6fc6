import type { CitedFiles, RunReport } from '../../outcome/report.ts';

/** Where an agent's words may link: to the files of one commit of the repository. */
export interface FileLinks {
  repositoryUrl: string;
  commit: string;
  files: CitedFiles;
}

/** A word that may name a file, without the punctuation around it. */
export const NAME: RegExp = /([^\s,;()[\]{}<>"'`*、。（）]{0,300}[\p{L}\p{N}_/])/u;
const CODE_SPAN = /`([^`\n]{1,300})`/g;
const MAX_FILES = 200;

/** `src/a.ts`, `a.ts:12`, `a.ts:12:5`, `a.ts:12-20` or `a.ts#L12-L20`. Its parts are the name and the lines. */
const CITATION = /^(.+?)(?:(?::L?|#L)(\d{1,7})(?::\d{1,4})?(?:[-–]L?(\d{1,7}))?)?$/u;
/** GitHub renders these, and then shows no line numbers. */
const RENDERED = /\.(?:md|mdx|markdown|rst|adoc|csv|tsv|ipynb|svg)$/i;

/** Which of `paths` a text names: in full, from the workspace's `root`, or by an ending that only one has. */
export function citedFiles(text: string, paths: string[], root: string): CitedFiles {
  const words = [...text.split(NAME), ...Array.from(text.matchAll(CODE_SPAN), ([, span = '']) => span)];
  const byName = new Map<string | undefined, string[]>(
    words.map((word) => [CITATION.exec(word)?.[1]?.split('/').at(-1), []]),
  );
  for (const path of paths) byName.get(path.split('/').at(-1))?.push(path);
  const cited = [...new Set(words.map((word) => CITATION.exec(word)?.[1] ?? ''))].flatMap((name) => {
    const typed = name.replace(`${root}/`, '').replace(/^\.\//, '');
    const alike = byName.get(typed.split('/').at(-1)) ?? [];
    const [path, other] = alike.includes(typed) ? [typed] : alike.filter((one) => one.endsWith(`/${typed}`));
    return path && !other ? [[name, path]] : [];
  });
  return Object.fromEntries(cited.slice(0, MAX_FILES));
}

/** A change that was not pushed is in no commit, so its lines have no address. */
export function linksOf(
  { outcome, files, citedFiles = {} }: Pick<RunReport, 'outcome' | 'files' | 'citedFiles'>,
  { repository, headSha }: { repository: { htmlUrl: string }; headSha: string },
): FileLinks {
  const repositoryUrl = repository.htmlUrl;
  if (outcome.kind === 'pushed') return { repositoryUrl, commit: outcome.commit, files: citedFiles };
  return { repositoryUrl, commit: headSha, files: files.total === 0 ? citedFiles : {} };
}

/** The address of what a citation names, if that is one of the files. */
export function fileUrl(citation: string, { repositoryUrl, commit, files }: FileLinks): string | undefined {
  const [, name = '', first, last] = CITATION.exec(citation) ?? [];
  const path = Object.hasOwn(files, name) ? files[name] : undefined;
  if (!path) return undefined;
  const lines = first ? `${RENDERED.test(path) ? '?plain=1' : ''}#L${first}${last ? `-L${last}` : ''}` : '';
  return `${repositoryUrl}/blob/${commit}/${path.split('/').map(encodeURIComponent).join('/')}${lines}`;
}

/** An address that shows a file or folder of the repository, and does nothing else. */
export function ownUrl(address: string, { repositoryUrl }: FileLinks): string | undefined {
  if (!URL.canParse(address)) return undefined;
  const { href, search } = new URL(address);
  const isOwn = ['blob', 'tree'].some((view) => href.startsWith(`${repositoryUrl}/${view}/`));
  return isOwn && ['', '?plain=1'].includes(search) ? href : undefined;
}
