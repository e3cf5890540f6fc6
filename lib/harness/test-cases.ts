const SCRIPT = /\.[cm]?[jt]sx?$/;
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|cs|php|swift|exs|c|cc|cpp|sh|bats)$/;
const TEST_NAME = /(^|\/)(test[_-][^/]*|tests?\.\w+)$|[._-](test|spec)\.\w+$|[a-z]Tests?\.\w+$/;
const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?|e2e)\//;
/** Where runners take every file for a test, whatever its name. */
const ALL_ARE_TESTS = /(^|\/)(test|__tests__)\/.*\.[cm]?[jt]sx?$|(^|\/)tests\/[^/]+\.rs$/;
const TEST_DATA = /(^|\/)(__fixtures__|__snapshots__|testdata)\//;
const NOT_RUN = /(^|\/)(fixtures|__fixtures__|testdata|node_modules)\//;

// Repeats are bounded, since an agent chooses the text.
const CASES: [file: RegExp, heading: RegExp][] = [
  [SCRIPT, /(?<![\w.$])(?:t\.)?(?:it|test)(?:\.\w+){0,4}[ \t]?[(`]\s{0,40}(?:(['"`])(.{0,300}?)\1)?/g],
  [/\.py$/, /^[ \t]{0,40}(async )?def (test\w*)/gm],
  [/\.go$/, /^(func) ((?:Test|Fuzz|Example)\w*)/gm],
  [/\.rs$/, /#\[(\w{1,40}::)?(?:test|rstest)\b[\s\S]{0,300}?\bfn (\w+)/g],
  [/\.rb$/, /^[ \t]{0,40}(it |test |def test_)(.*)/gm],
  [/\.(java|kt|cs)$/, /(@Test|\[Fact|\[Test)\b[\s\S]{0,300}?\b(?:void|fun|Task) (\w+)/g],
];

const SKIPS = new RegExp(
  [
    // `only` skips all the others.
    /\b(?:it|test|describe|suite|context|t|this)(?:\.\w+){0,3}\.(?:skip|skipIf|runIf|todo|only|fails|failing|fixme)\b/,
    /(?<![\w.])(?:xit|xtest|xdescribe|fit|fdescribe)[ (]{1,2}['"`]/,
    /['"`],\s{0,40}\{[^{}]{0,100}\b(?:skip|todo|only): ?(?!false| )/,
    /\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|\b__test__ ?= ?False/,
    /@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b|\b[sS]kipTest\b/,
    /\b[tbf]\.Skip(?:f|Now)?\(|^\/\/go:build /,
    /#\[ignore\b|@(?:Disabled|Ignore)\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gm',
);

/** By its name alone, a runner would take it for a test. */
export function isTestFile(path: string): boolean {
  return mayHoldTests(path) && (TEST_NAME.test(path) || ALL_ARE_TESTS.test(path));
}

/** A test, or the data and helpers that tests have. */
export function belongsToTests(path: string): boolean {
  return (SOURCE.test(path) && TEST_NAME.test(path)) || TEST_FOLDER.test(path) || TEST_DATA.test(path);
}

/** Rust keeps its tests beside the code. */
export function mayHoldTests(path: string): boolean {
  if (!SOURCE.test(path) || NOT_RUN.test(path)) return false;
  return TEST_NAME.test(path) || TEST_FOLDER.test(path) || path.endsWith('.rs');
}

/** The names of a file's test cases. One whose name is computed has the empty name. */
export function casesIn(path: string, text = ''): string[] {
  const [, heading] = CASES.find(([file]) => file.test(path)) ?? [];
  return heading ? Array.from(uncommented(text).matchAll(heading), ([, , name = '']) => name) : [];
}

export function skipsIn(text = ''): number {
  return uncommented(text).match(SKIPS)?.length ?? 0;
}

/** Only comments that start a line, since `/*` is also found in globs and `//` in addresses. */
function uncommented(text: string): string {
  return text.replace(/^[ \t]*(?:\/\*[\s\S]*?(?:\*\/|$(?![\s\S]))|\/\/(?!go:build).*|# .*)/gm, '');
}
