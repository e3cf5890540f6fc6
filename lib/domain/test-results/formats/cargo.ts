import type { Format } from './format.ts';

const TARGET = /^ +(?:Running (?:unittests )?\S+ \(.*[\\/]([\w-]+)-[0-9a-f]+\)|Doc-tests (\S+))$/;
const RESULT = /^test (.+?)(?: - (should panic|compile fail|compile))? \.\.\. (ignored|FAILED)?/;
const NOT_BUILT = /^error: could not compile `(\S+)`/;
const DOC_TEST = /^(\S+) - (.*?) ?\(line \d+\)$/;

/** `cargo test`. */
export const cargo: Format = (findings) => {
  let target = '';
  return (line) => {
    const [, binary, crate] = TARGET.exec(line) ?? [];
    target = binary ?? crate ?? target;
    const [, broken] = NOT_BUILT.exec(line) ?? [];
    if (broken) findings.add({ suites: [], name: broken, status: 'failed', isFile: true });
    const [, path, manner, result] = RESULT.exec(line) ?? [];
    if (!path) return;
    // An example marked `no_run` is only compiled, and cargo's total counts it as passed.
    const isNotRun = manner === 'compile' && !result;
    if (isNotRun) findings.addTotal(-1);
    const status = isNotRun || result === 'ignored' ? 'skipped' : result ? 'failed' : 'passed';
    // Any edit above an example changes its line.
    const [, file, item] = DOC_TEST.exec(path) ?? [];
    const parts = file ? [file, ...(item || 'example').split('::')] : path.split('::');
    findings.add({ name: parts.pop() ?? '', suites: [target, ...parts], status });
  };
};
