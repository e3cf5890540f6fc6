const SCRIPT = /\.[cm]?[jt]sx?$/;
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|rb|java|kt|groovy|scala|cs|php|swift|exs|c|cc|cpp|sh|bats)$/;
const TEST_NAME = joined('|', '', [
  /(^|\/)(test[_-][^/]*|tests?\.\w+)$|[._-](test|spec)\.\w+$|[a-z]Tests?\.\w+$/,
  /(^|\/)src\/\w*[tT]est\/(.*\/)?(Test\w+|\w+(Tests?|TestCase|IT|Spec))\.(java|kt|groovy|scala)$/,
]);
const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?|e2e|src\/(\w+Test|testFixtures))\//;
/** Whatever a package or a class is called there. */
const JVM_CODE = /^(?!(.*\/)?src\/\w*[tT]est\/)(.*\/)?src\/(main|\w+Main)\/(java|kotlin|groovy|scala)\//;
/** Where runners take every file for a test, whatever its name. */
const ALL_ARE_TESTS = /(^|\/)(test|__tests__)\/.*\.[cm]?[jt]sx?$|(^|\/)tests\/[^/]+\.rs$/;
const TEST_DATA = /(^|\/)(__fixtures__|__snapshots__|testdata)\//;
const NOT_RUN = /(^|\/)(fixtures|__fixtures__|testdata|node_modules)\//;

// Repeats are bounded, since an agent chooses the text.
const SCRIPT_CASE = joined('', 'g', [
  /(?<![\w.$])(?:t\.|Deno\.)?(?:[xf]?it|x?test|specify)/,
  /(?!\.(?:describe|before|after|step|use|extend|info|set|slow))(?:\.\w+){0,4}/,
  // A table or a condition may come before the name. The search ends at the next, so no text is read twice.
  /(?:(?<=\.each|\.for|\.if|If)[(`](?:(?!(?:\.each|\.for|\.if|If)[(`])[\s\S])*?[)`](?=\(\s{0,40}['"`]))?/,
  /[ \t]?[(`]\s{0,40}/,
  /(?:\{[^{}]{0,200}?\bname: ?)?(?:(['"`])((?:\\.|[^\\\n]){0,300}?)\1|(?:async )?function (\w+))?/,
]);
const RUBY_CASE = joined('', 'gm', [
  /^[ \t]{0,40}(?:def (?=test_)|[xf]?(?:it|test|specify|example|scenario)(?:[ (](?=['"])|(?= \{| do\b)))/,
  /(?:(['"])((?:\\.|[^\\\n]){0,300}?)\1|(\w+))?/,
]);
const JVM_CASE = joined('', 'g', [
  // JUnit 3 goes by the name, and Spock has a sentence for one.
  /(@(?:[a-z.]{0,40})(?:Parameterized|Repeated)?Test\b(?:(?!@[\w.]{0,60}Test\b)[\s\S]){0,1000}?\b(?:void|fun) |\bpublic void (?=test\w{0,200}\(\))|\bdef (?=["']))/,
  /(?:[`"']([^`"\n]{1,300}?)[`"'](?= ?\()|(\w+))/,
]);
const CASES: [file: RegExp, heading: RegExp][] = [
  [SCRIPT, SCRIPT_CASE],
  [/\.py$/, /^[ \t]{0,40}(async )?def (test\w*)/gm],
  [/\.go$/, /^(func) (?!TestMain\(\w{0,40} ?\*testing\.M\b)((?:Test|Fuzz|Example)\w*)/gm],
  [/\.rs$/, /#\[(\w{1,40}::)?(?:test|rstest)\b[\s\S]{0,300}?\bfn (\w+)/g],
  [/\.(rb|exs)$/, RUBY_CASE],
  [/\.php$/, /(#\[Test\][\s\S]{0,300}?\bfunction |\bfunction (?=test))(\w+)/g],
  [/\.(java|kt|groovy)$/, JVM_CASE],
  [/\.cs$/, /(\[Fact|\[Test)\b[\s\S]{0,300}?\b(?:void|Task) (\w+)/g],
];

const SKIPS = joined('|', 'gm', [
  // `only` skips all the others.
  /\b(?:it|test|describe|suite|context|t|this)(?:\.\w+){0,3}\.(?:skip|skipIf|runIf|todo|only|fails|failing|fixme)\b/,
  /(?<![\w.])(?:xit|xtest|xdescribe|fit|fdescribe)[ (]{1,2}['"`]/,
  /['"`],\s{0,40}\{[^{}]{0,100}\b(?:skip|todo|only): ?(?!false| )/,
  /\bmark\.(?:skip|skipif|xfail)\b|\bpytest\.(?:skip|xfail|importorskip)\(|\b__test__ ?= ?False/,
  /@(?:unittest\.)?(?:skip|skipIf|skipUnless|expectedFailure)\b|\b[sS]kipTest\b/,
  /\b[tbf]\.Skip(?:f|Now)?\(|^\/\/go:build /,
  /#\[ignore\b|@[a-z.]{0,40}(?:Disabled|Ignore\b|Enabled(?:If|On|For|In))|@Test\([^()]{0,200}\benabled ?= ?false/,
  /\bassume(?:True|False|That|NotNull)\(/,
  /\b(?:test|it|describe)\.(?:ignore|if|todoIf|fail)\(|\bmarkTest(?:Skipped|Incomplete)\(|@(?:module|describe)?tag :?skip\b/,
  /^[ \t]{0,40}(?:(?:skip|pending|omit)(?:\r?$|\(\)|[ (]['"]| if | unless )|x(?:it|specify|example|scenario|context|describe) )/,
]);

export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

/** By its name alone, a runner would take it for a test. */
export function isTestFile(path: string): boolean {
  return mayHoldTests(path) && (TEST_NAME.test(path) || ALL_ARE_TESTS.test(path));
}

/** A test, or the data and helpers that tests have. */
export function belongsToTests(path: string): boolean {
  if (JVM_CODE.test(path)) return false;
  return (SOURCE.test(path) && TEST_NAME.test(path)) || TEST_FOLDER.test(path) || TEST_DATA.test(path);
}

/** Rust keeps its tests beside the code. */
export function mayHoldTests(path: string): boolean {
  if (!SOURCE.test(path) || NOT_RUN.test(path) || JVM_CODE.test(path)) return false;
  return TEST_NAME.test(path) || TEST_FOLDER.test(path) || path.endsWith('.rs');
}

/** The names of a file's test cases. One whose name is computed has the empty name. */
export function casesIn(path: string, text = ''): string[] {
  return headingsIn(path, uncommented(text)).map(({ name }) => name);
}

/** Each case, and where it is declared: after its attribute, if it starts with one. */
export function headingsIn(path: string, code: string): { name: string; index: number }[] {
  const [, heading] = CASES.find(([file]) => file.test(path)) ?? [];
  return Array.from(heading ? code.matchAll(heading) : [], ({ 0: whole, 2: name, 3: declared, index }) => ({
    name: (name ?? declared ?? '').replace(/\\(['"`])/g, '$1'),
    index: /^[#@[]/.test(whole) ? index + whole.length - 1 : index,
  }));
}

export function skipsIn(text = ''): number {
  return uncommented(text).match(SKIPS)?.length ?? 0;
}

/** Only comments that start a line, since `/*` is also found in globs and `//` in addresses. */
export function uncommented(text: string): string {
  const comments = /^[ \t]*(?:\/\*[\s\S]*?(?:\*\/|$(?![\s\S]))|\/\/(?!go:build).*|# .*)/gm;
  // PHPUnit also takes a comment for the attribute.
  return text.replace(comments, (comment) => (/\* @test\b/.test(comment) ? '#[Test]' : ''));
}

function joined(separator: string, flags: string, parts: RegExp[]): RegExp {
  return new RegExp(parts.map(({ source }) => source).join(separator), flags);
}
