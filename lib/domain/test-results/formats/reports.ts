import { Parser } from 'htmlparser2';
import { z } from 'zod';
import { parseJsonObject } from '../../../util/json.ts';
import type { TestResult } from '../results.ts';
import type { Findings } from './format.ts';

/** Jest's, which Vitest writes too. */
const JsonReport = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      assertionResults: z.array(
        z.object({ ancestorTitles: z.array(z.string()), title: z.string(), status: z.string() }),
      ),
    }),
  ),
});

/** What Lathe's own hook writes of a test that Node ran as a plain script. */
const ScriptReport = z.object({ script: z.string(), code: z.number() });

export function scriptIn(text: string): TestResult | undefined {
  const report = text.startsWith('{"script"') && ScriptReport.safeParse(parseJsonObject(text)).data;
  if (!report) return undefined;
  const status = report.code ? 'failed' : 'passed';
  return { suites: [], name: report.script, status, isFile: true, isScript: true };
}

/** Reads a file that a runner wrote. One in no known format says nothing. */
export function readReport(text: string, findings: Findings): void {
  if (text.startsWith('{')) readJson(text, findings);
  else readJUnit(text, findings);
}

function readJson(text: string, findings: Findings): void {
  const report = JsonReport.safeParse(parseJsonObject(text)).data;
  if (report) findings.addTotal(0);
  for (const { name, status, assertionResults } of report?.testResults ?? []) {
    if (assertionResults.length === 0 && status === 'failed')
      findings.add({ suites: [], name, status, isFile: true });
    // Vitest skips the rest of a file after a hook has failed, or with `bail`.
    const doubt = status === 'failed' && { mayBeUnreached: true };
    for (const { ancestorTitles, title, status } of assertionResults) {
      const known = status === 'passed' || status === 'failed' ? status : 'skipped';
      const suites = [name, ...ancestorTitles];
      findings.add({ suites, name: title, status: known, ...(known === 'skipped' && doubt) });
    }
  }
}

function isWholeClass({ suites, name }: TestResult): boolean {
  return ['', 'initializationError', 'classMethod', ...suites].includes(name);
}

function readJUnit(text: string, findings: Findings): void {
  let current: TestResult | undefined;
  const onopentag = (tag: string, { classname = '', name = '', message }: Record<string, string>): void => {
    if (tag === 'testsuite') findings.addTotal(0);
    if (tag === 'testcase') current = { suites: [classname], name, status: 'passed' };
    if (!current) return;
    if (tag === 'failure' || tag === 'error') current.status = 'failed';
    if (tag === 'skipped') current.status = 'skipped';
    // pytest, of a module that it could not import, and JUnit, of a class that did not start.
    if (message?.startsWith('collection ') || (current.status === 'failed' && isWholeClass(current)))
      current.isFile = true;
  };
  const onclosetag = (tag: string): void => {
    if (tag !== 'testcase' || !current) return;
    findings.add(current);
    current = undefined;
  };
  new Parser({ onopentag, onclosetag }, { xmlMode: true }).end(text);
}
