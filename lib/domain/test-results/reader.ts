import { stripVTControlCharacters } from 'node:util';
import { bun } from './formats/bun.ts';
import { cargo } from './formats/cargo.ts';
import { type Findings, type LineReader, MAX_TESTS } from './formats/format.ts';
import { goJson, goVerbose } from './formats/go.ts';
import { jvmCompilers } from './formats/jvm.ts';
import { readReport, scriptIn } from './formats/reports.ts';
import { tap } from './formats/tap.ts';
import { ava, mocha, nodeSpec } from './formats/ticks.ts';
import { totals } from './formats/totals.ts';
import { unittest } from './formats/unittest.ts';
import { fullName, ran, type TestResult, type TestResults } from './results.ts';

const FORMATS = [tap, nodeSpec, mocha, ava, bun, goVerbose, goJson, cargo, unittest, jvmCompilers, totals];

/** pnpm, Turborepo and Yarn mix the lines of several packages, and say whose each one is. */
const PACKAGE_PREFIX = /^(\S+ test\S*:|[@\w][^\s:]*:test\S*:|\[[@\w][\w./-]*\]:)( |$)/;
const MAX_PACKAGES = 500;
const MAX_LINE_LENGTH = 1000;
const MAX_NAME_LENGTH = 300;

/** Works out which tests ran, from what a check prints and the reports that it writes. */
export class TestReader {
  readonly #prefixes: string[];
  readonly #isTest: (path: string) => boolean;
  readonly #streams = new Map<string, LineReader[]>();
  readonly #printed: TestResult[] = [];
  readonly #reported: TestResult[] = [];
  readonly #scripts: TestResult[] = [];
  #total: number | undefined;
  /** Of all that were named, however many. */
  #ranCount = 0;
  #isOverLimit = false;

  /** The checkout's path and the project's folder are no part of a test's name. `isTest` says which scripts count. */
  constructor(workspace: string, isTest: (path: string) => boolean = () => true, folder = '') {
    this.#isTest = isTest;
    this.#prefixes = [...(folder && [`${workspace}/${folder}/`]), `${workspace}/`];
  }

  readLine(raw: string): void {
    const line = stripVTControlCharacters(raw.slice(0, MAX_LINE_LENGTH)).trimEnd();
    const [prefix = '', stream = ''] = PACKAGE_PREFIX.exec(line) ?? [];
    if (!this.#streams.has(stream) && this.#streams.size < MAX_PACKAGES) {
      const findings = this.#findings(this.#printed);
      this.#streams.set(
        stream,
        FORMATS.map((format) => format(findings)),
      );
    }
    for (const read of this.#streams.get(stream) ?? []) read(line.slice(prefix.length));
  }

  /** Call it when a command has ended. */
  endOutput(): void {
    for (const read of [...this.#streams.values()].flat()) read('');
    this.#streams.clear();
  }

  readReport(text: string): void {
    const script = scriptIn(text);
    if (script) this.#findings(this.#scripts).add(script);
    else readReport(text, this.#findings(this.#reported));
  }

  /** Undefined if no runner was recognised, which is not the same as a runner that found no test. */
  results(): TestResults | undefined {
    // Which tests came before the limit differs from run to run, so none of their names is of use.
    if (this.#isOverLimit) return { named: [], unnamed: this.#total || this.#ranCount };
    // A runner may both print a test and write it into a report.
    const reported = new Set(this.#reported.map(({ name }) => name));
    const ofRunners = [...this.#reported, ...this.#printed.filter(({ name }) => !reported.has(name))];
    const hasRunner = ofRunners.length > 0 || this.#total !== undefined;
    const scripts = this.#scripts.filter(({ name }) => this.#isTest(name));
    const named = hasRunner ? ofRunners : scripts;
    if (!hasRunner && named.length === 0) return undefined;
    return {
      // Tests that run side by side end in any order.
      named: named
        .map((test) => ({ test, key: fullName(test) }))
        .sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)))
        .map(({ test }) => test),
      ...(hasRunner && scripts.length > 0 && { scripts: scripts.map(({ name }) => name) }),
      unnamed: Math.max(0, (this.#total ?? 0) - named.filter(ran).length),
    };
  }

  #findings(tests: TestResult[]): Findings {
    const tidy = (name: string): string =>
      this.#prefixes.reduce((rest, prefix) => rest.replaceAll(prefix, ''), name).slice(0, MAX_NAME_LENGTH);
    return {
      add: (test) => {
        if (ran(test)) this.#ranCount++;
        this.#isOverLimit ||= tests.length + 1 >= MAX_TESTS;
        if (this.#isOverLimit) tests.length = 0;
        else tests.push({ ...test, suites: test.suites.map(tidy), name: tidy(test.name) });
      },
      addTotal: (count) => {
        this.#total = (this.#total ?? 0) + count;
      },
    };
  }
}
