import ignore from 'ignore';

const KNOWN_KIND =
  /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|php|swift|c|h|cc|cpp|sh|json|ya?ml|toml|md|sql|css|html|txt|cfg|ini)$/;
/** Outside a code span, a word in Japanese runs straight on into a path, so only ASCII is taken there. */
const IN_TEXT = /(?<![\w./:@$~*<>{}-])(?:[\w.-]{1,100}\/){1,20}[\w.-]{1,100}\.\w{1,10}(?![\w/*-]|\.\w)/g;
const WHOLE_SPAN = /(?<=`)[\p{L}\p{N}_./-]{1,300}(?=`)/gu;
const NOT_A_CITATION = [
  /^(\.lathe|\.claude|\.agents|node_modules|\.\.|[\w-]+\.(com|org|net|io|dev))?\//,
  /(^|[/._-])(foo|bar|example|name|xxx|NNN+|YYYY\w*)([/._-]|$)/,
  // A product, a package, a method, an extension, or a file that is Lathe's or a package manager's.
  /^[\w.-]*\.js$|^[A-Z][^/]*\/[A-Z]\w+\.js$|^(res|response|req|request)\.json$|^\.[\w.]+$|^(SKILL|CLAUDE|AGENTS)\.md$|^[^/]*lock[^/]*$/,
];

/** What a skill names that is a path by its form alone. */
export function certainPaths(manifest: string): string[] {
  return candidatesIn(manifest).filter(isCertain);
}

/** The paths that it names, from any folder, and that are not there. One that git ignores is made by a build. */
export function missingPaths(manifest: string, files: string[], gitignore: string): string[] {
  const rooted = files.map((file) => `/${file.normalize()}/`);
  const built = ignore({ allowRelativePaths: true }).add(gitignore);
  const startsInFolder = (path: string): boolean =>
    path.includes('/') && rooted.some((file) => file.startsWith(`/${path.split('/')[0]}/`));
  const exists = (path: string): boolean =>
    rooted.some((file) => file.includes(`/${path.replace(/\/$/, '')}/`));
  return candidatesIn(manifest).filter(
    (path) => (isCertain(path) || startsInFolder(path)) && !built.ignores(path) && !exists(path),
  );
}

function candidatesIn(manifest: string): string[] {
  const found = [IN_TEXT, WHOLE_SPAN].flatMap((form) => manifest.match(form) ?? []);
  const paths = new Set(found.map((path) => path.replace(/^\.\//, '').normalize()));
  return [...paths].filter((path) => path && !NOT_A_CITATION.some((form) => form.test(path)));
}

function isCertain(path: string): boolean {
  return KNOWN_KIND.test(path) || /\/.+\/$/.test(path);
}
