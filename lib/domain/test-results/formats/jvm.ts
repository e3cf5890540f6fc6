import { type Format, MAX_TESTS } from './format.ts';

/** As javac and kotlinc report an error, under Maven and under Gradle. */
const ERROR = /^(?:\[ERROR\] |e: |(?=\S+\.java:\d+: error: ))(?:file:\/\/)?(\/.*?\.(?:java|kt)):[[\d ]/;
const FAILED =
  /^(\[ERROR\] Failed to execute goal .*Compilation failure|Execution failed for task '\S*:compile\w+')/;

/** The sources that did not compile. The tests themselves are in the runners' JUnit files. */
export const jvmCompilers: Format = (findings) => {
  const files = new Set<string>();
  const reported = new Set<string>();
  return (line) => {
    const [, file] = ERROR.exec(line) ?? [];
    if (file && files.size < MAX_TESTS) files.add(file);
    // A test of a compiler's plugin prints such errors too.
    if (!FAILED.test(line)) return;
    for (const name of files) {
      if (!reported.has(name)) findings.add({ suites: [], name, status: 'failed', isFile: true });
      if (reported.size < MAX_TESTS) reported.add(name);
    }
    files.clear();
  };
};
