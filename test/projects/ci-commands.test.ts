import { expect, test } from 'vitest';
import { ciCommandsOf } from '../../lib/task/projects/ci-commands.ts';
import { ciRunning, manifestsOf } from './support.ts';

const MAKEFILE = 'check: style\r\n\t./run\r\nstyle:\r\n\tlinter --strict\r\nother:\r\n\tother-tool\r\n';

test.each([
  [true, ciRunning('linter  "--strict"')],
  [true, { '.pre-commit-config.yaml': 'entry: linter --strict' }],
  [true, { ...ciRunning('make -j2 check'), Makefile: MAKEFILE }],
  [true, { ...ciRunning('bash scripts/lint.sh'), 'backend/scripts/lint.sh': 'linter --strict' }],
  [true, { ...ciRunning('uvx nox'), 'noxfile.py': 'session.run("linter", "--strict")' }],
  [true, { ...ciRunning('tox'), 'pyproject.toml': '[tool.tox.env.a]\ncommands = [["linter", "--strict"]]' }],
  [false, { ...ciRunning('tox'), 'pyproject.toml': '[tool.other]\na = "linter --strict"' }],
  [false, { ...ciRunning('make other'), Makefile: MAKEFILE }],
  [false, { ...ciRunning('true'), 'scripts/lint.sh': 'linter --strict', 'tox.ini': 'linter --strict' }],
  [true, { '.travis.yml': 'script: linter --strict' }],
  [false, ciRunning('true\n        name: linter --strict')],
  [false, ciRunning('true # linter --strict')],
  [false, { '.github/workflows/nightly.yml': 'on: schedule\nrun: linter --strict' }],
])('whether CI runs a program is %s (%#)', (isRun, files) => {
  expect(ciCommandsOf(manifestsOf(files)).includes('linter --strict')).toBe(isRun);
});
