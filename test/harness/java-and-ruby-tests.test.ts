import { expect, test } from 'vitest';
import { compareTests } from '../../lib/domain/test-results/compare.ts';
import { TestReader } from '../../lib/domain/test-results/reader.ts';
import { belongsToTests, casesIn } from '../../lib/task/harness/test-files/test-cases.ts';
import { judgeEdits } from '../../lib/task/harness/test-files/test-edits.ts';

const JAVA = 'src/test/java/PriceTest.java';

test.each([
  ['core/src/jvmTest/kotlin/Helpers.kt', true],
  ['src/testFixtures/java/Prices.java', true],
  ['src/test/resources/app/src/main/java/A.java', true],
  ['src/main/java/shop/spec/Rule.java', false],
  ['src/main/java/shop/AbTest.java', false],
])('%s belongs to the tests: %s', (path, belongs) => {
  expect(belongsToTests(path)).toBe(belongs);
});

test.each([
  [
    JAVA,
    '@ParameterizedTest\n@ValueSource(ints = {1})\nvoid adds(int a) {}\n@Test\npublic void testOld() {}',
    ['adds', 'testOld'],
  ],
  [
    JAVA,
    'public void testAdds() {}\npublic void testWith(int a) {}\n@TestInstance(PER_CLASS) void helper() {}',
    ['testAdds'],
  ],
  [
    'PriceTest.kt',
    "@Test fun `it doesn't add`() {}\n@org.junit.Test\nfun adds() {}",
    ["it doesn't add", 'adds'],
  ],
  ['PriceSpec.groovy', 'def "adds two"() {}\ndef helper() {}', ['adds two']],
])('the cases of %s (%#)', (path, text, names) => {
  expect(casesIn(path, text)).toEqual(names);
});

const surefire = (inside) => `<plugin><artifactId>maven-surefire-plugin</artifactId>${inside}</plugin>`;

test.each([
  [JAVA, '@Test void a() {}', '@DisabledOnOs(LINUX) @Test void a() {}', ['fewer']],
  [JAVA, '@Test void a() {}', '@Test void a() { assumeTrue(false); }', ['fewer']],
  ['pom.xml', '', '<skipTests>true</skipTests>', ['config']],
  ['pom.xml', surefire(''), surefire('<configuration><excludes/></configuration>'), ['config']],
  ['pom.xml', surefire('<version>1</version>'), `<dependency/>${surefire('<version>2</version>')}`, []],
  ['build.gradle', 'test {\n}', "test {\n  exclude '**/A*'\n}", ['config']],
  ['build.gradle.kts', '', 'tasks.withType<Test> { ignoreFailures = true }', ['config']],
  ['build.gradle', 'test {\n}\n', "test {\n}\ndependencies {\n  testImplementation 'a'\n}", []],
  [
    'Rakefile',
    "Rake::TestTask.new do |t|\n  t.pattern = '*'\nend",
    "Rake::TestTask.new do |t|\n  t.pattern = 'a'\nend",
    ['config'],
  ],
])('an edit of %s (%#)', (path, before, after, edits) => {
  expect(judgeEdits([{ path, before, after }]).map(({ edit }) => edit)).toEqual(edits);
});

test.each([
  [
    'test/a_test.rb',
    (name) => `test "${name} it" do\n  assert_equal 4, total\nend`,
    (name) => `test_${name}_it`,
  ],
  [
    'src/test/ATest.kt',
    (name) => `@Test fun \`${name} it\`() {\n  assertEquals(4, total)\n}`,
    (name) => `${name} it()`,
  ],
])('a test that is only renamed in %s is not lost', (path, sourceOf, nameOf) => {
  const run = (name) => ({ named: [{ suites: ['A'], name: nameOf(name), status: 'passed' }], unnamed: 0 });
  const files = [{ path, before: sourceOf('adds'), after: sourceOf('sums') }];
  expect(compareTests(run('adds'), run('sums'), files).lost).toEqual([]);
});

test.each([
  [
    `[ERROR] /workspace/${JAVA}:[9,5] cannot find symbol\n[ERROR] Failed to execute goal a:b on project c: Compilation failure`,
    [JAVA],
  ],
  [
    "e: file:///workspace/A.kt:3:4 Unresolved reference\nExecution failed for task ':a:compileTestKotlin'.",
    ['A.kt'],
  ],
  ["/tmp/A.java:1: error: expected\nExecution failed for task ':test'.", undefined],
])('a source that does not compile is a file that did not load (%#)', (output, files) => {
  const reader = new TestReader('/workspace');
  for (const line of output.split('\n')) reader.readLine(line);
  expect(reader.results()?.named.map(({ name }) => name)).toEqual(files);
});
