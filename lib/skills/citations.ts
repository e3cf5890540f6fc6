import ignore from 'ignore';

const EXTENSION =
  '(?:[cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|php|swift|c|h|cc|cpp|sh|json|ya?ml|toml|md|sql|css|html|txt|cfg|ini)';
/** Outside a code span, a word in Japanese runs straight on into a path, so only ASCII is taken there. */
const IN_TEXT = new RegExp(
  `(?<![\\w./:@$~*<>{}-])(?:[\\w.-]{1,100}/){1,20}[\\w.-]{1,100}\\.${EXTENSION}(?![\\w/*-]|\\.\\w)`,
  'g',
);
const WHOLE_SPAN = new RegExp(
  `\`((?:[\\p{L}\\p{N}_.-]+/)+|(?:[\\p{L}\\p{N}_.-]+/)*[\\p{L}\\p{N}_-][\\p{L}\\p{N}_.-]*\\.${EXTENSION})\``,
  'gu',
);
const NO_PATH =
  /^(\.lathe|\.claude|\.agents|node_modules|\.\.)\/|^[\w-]+\.(com|org|net|io|dev)\/|^([A-Z]\w+\.js|(res|response|req|request)\.json|SKILL\.md|CLAUDE\.md|AGENTS\.md)$/;

/** The files and folders that a skill names. */
export function citedPaths(manifest: string): string[] {
  const found = [
    ...(manifest.match(IN_TEXT) ?? []),
    ...Array.from(manifest.matchAll(WHOLE_SPAN), ([, path = '']) => path),
  ];
  return [...new Set(found.map((path) => path.replace(/^\.\//, '').normalize()))].filter(
    (path) => path && !NO_PATH.test(path),
  );
}

/** A path may be given from any folder. One that git ignores is made by a build, and so counts as there. */
export function existsAmong(files: string[], gitignore: string): (path: string) => boolean {
  const rooted = files.map((file) => `/${file.normalize()}`);
  const built = ignore({ allowRelativePaths: true }).add(gitignore);
  return (path) =>
    built.ignores(path) ||
    rooted.some((file) => (path.endsWith('/') ? file.includes(`/${path}`) : file.endsWith(`/${path}`)));
}
