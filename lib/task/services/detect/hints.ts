import type { ServiceName } from '../../../domain/policy/policy-schema.ts';
import { type GitDir, gitOrNo } from '../../../infra/git/git.ts';

/** What a project's code says about its database. */
export interface Hints {
  /** It can use one that needs no server, such as SQLite. */
  hasEmbedded: boolean;
  /** How its URLs begin, where that names a driver. */
  schemes: Partial<Record<ServiceName, string>>;
}

const EMBEDDED = String.raw`sqlite3?(\+[a-z]+)?:[/:]|backends\.sqlite3|adapter: *sqlite|["'](better-|go-)?sqlite3?["']|=sqlite|jdbc:h2:|com\.h2database|hsqldb`;
const SCHEME = String.raw`(postgres(ql)?|postgis|mysql2?)(\+[a-z0-9_]+)?://|adapter: *(mysql2|trilogy|postgis)`;
const NOT_CODE = [
  '*.md',
  '*.mdx',
  '*.rst',
  '*.txt',
  '*.lock',
  '*-lock.*',
  '*.min.js',
  '*docs/*',
  '*vendor/*',
  '*node_modules/*',
];

export async function readHints(dir: GitDir, commit: string): Promise<Hints> {
  const search = ['--no-literal-pathspecs', 'grep', '-I', '-h', '-o', '-E', '-e', `${EMBEDDED}|${SCHEME}`];
  const paths = NOT_CODE.map((pattern) => `:(exclude)${pattern}`);
  const found = await gitOrNo(dir, [...search, commit, '--', ...paths]);
  return hintsFrom(found?.split('\n') ?? []);
}

export function hintsFrom(matches: string[]): Hints {
  const counts = new Map<string, number>();
  for (const match of matches) {
    const scheme = /^(?:adapter: *)?((?:postg|mysql|trilogy)[\w+]*)/.exec(match)?.[1];
    if (scheme) counts.set(scheme, (counts.get(scheme) ?? 0) + 1);
  }
  // Of two that are as common, the shorter names no driver.
  const commonest = [...counts]
    .toSorted(([a, ofA], [b, ofB]) => ofB - ofA || a.length - b.length)
    .map(([scheme]) => scheme);
  return {
    hasEmbedded: matches.some((match) => /sqlite|h2|hsqldb/.test(match)),
    schemes: {
      postgres: withDriver(commonest.find((scheme) => scheme.startsWith('postg'))),
      mysql: withDriver(commonest.find((scheme) => !scheme.startsWith('postg'))),
    },
  };
}

function withDriver(scheme = ''): string | undefined {
  return /^(postgres(ql)?|mysql|)$/.test(scheme) ? undefined : scheme;
}
