import { headingsIn, skipsIn, uncommented } from './test-cases.ts';

/** A test as its source declares it. One whose name is computed has the empty name. */
export interface WrittenTest {
  name: string;
  /** How many marks may keep it from running, its suites' included. */
  skips: number;
  /** One of them does so on no condition. */
  isOff: boolean;
  /** It is a Rust module, and stands for the tests in a file of their own. */
  isModule: boolean;
  /** The outermost test that it is written in. */
  within?: string;
}

/** A line, with those indented below it. */
interface Block {
  indent: number;
  parent?: Block;
  isTest?: boolean;
  name?: string;
  isHook?: boolean;
  isModule?: boolean;
  /** The lines that skip it, or that focus on it. */
  marks: string[];
}

const MAX_LINE_LENGTH = 1000;
const MAX_DEPTH = 50;

const DOCSTRING = /("""|''')[\s\S]*?\1/g;
const STRING = /(['"`])(?:\\.|[^\\])*?(?:\1|\\?$)/g;
const HOOK = /\b(?:set_?up\w{0,9}|before\w{0,9})\b/i;
/** It belongs to what is declared next. */
const ATTRIBUTE = /^(?:@(?!moduletag|describetag)|#\[)/;
/** It belongs to what it is in. */
const STATEMENT =
  /\b(?:t|this|test|pytest)\.(?:skip|fixme|x?fail|todo|importorskip)\(|\.Skip|[sS]kipTest\b|markTest|\bassume[A-Z]\w{0,9}\(|^(?:skip|pending|omit|pytestmark|__test__|\/\/go:build|@\w+tag)\b/;
const OPTION = /\b(?:skip|ignore|pending|only): ?(?!false| )|, :(?:skip|pending|focus)\b|#\[cfg\((?!test\b)/;
const FOCUS = /\.only\b|\bonly:|:focus\b|^f(?:it|describe)\b/;
const ALWAYS =
  /\.(?:skip|todo|fixme|ignore)\(""|^x[a-z]+[ (]|^@.{0,20}\bskip\b(?!:)|#\[ignore|\b(?:skip|ignore): ?true/;
const FIXTURE = /^@[\w.]{0,40}fixture\b/;
const MODULE = /^(?:#\[cfg\(test\)\] )?(?:pub(?:\(\w{1,10}\))? )?mod (\w{0,40}tests?);/;

/** Goes by patterns and indentation, so it needs no parser for each language. */
export function testsWrittenIn(path: string, text = ''): WrittenTest[] {
  const isPython = path.endsWith('.py');
  const code = uncommented(isPython ? text.replace(DOCSTRING, '""') : text);
  const headings = headingsIn(path, code).reverse();
  const file: Block = { indent: -1, marks: [] };
  const tests: { name: string; around: Block[] }[] = [];
  let [block, attributes, isFixture, end] = [file, [] as string[], false, 0];

  for (const raw of code.split('\n')) {
    const start = end;
    end += raw.length + 1;
    const line = withoutStrings(raw.slice(0, MAX_LINE_LENGTH).trim());
    const isStatement = STATEMENT.test(line) && !/\b(?:test|it)\.\w+\((?:""|$)/.test(line);
    const names = MODULE.exec(line)?.slice(1) ?? [];
    for (let next = headings.at(-1); next && next.index < end; next = headings.at(-1)) {
      headings.pop();
      const column = next.index - start;
      const isQuoted = column > MAX_LINE_LENGTH || withoutStrings(`${raw.slice(0, column)};`).endsWith('"');
      if (!isQuoted && !isFixture && (next.name || !isStatement)) names.push(next.name);
    }
    const marks = skipsIn(line) > 0 || OPTION.test(line) ? [line] : [];
    if (names.length === 0 && ATTRIBUTE.test(line)) {
      attributes.push(...marks);
      isFixture ||= isPython && FIXTURE.test(line);
      continue;
    }
    if (/^(?:async )?def /.test(line)) isFixture = false;
    // A bracket goes on with what was begun above.
    if (names.length === 0 && marks.length === 0 && !/^[\w$@]/.test(line)) continue;

    const indent = raw.search(/\S/);
    const parent = outwardsFrom(block).find((each) => each.indent < indent) ?? file;
    const around = outwardsFrom(parent);
    if (around.length > MAX_DEPTH) continue;
    const isInTest = around.some(({ isTest }) => isTest);
    // The arguments of an attribute may take several lines.
    const isDeclaration = names.length > 0 || /[{:]$|\bdo$|;$|^class /.test(line);
    block = {
      indent,
      parent,
      isTest: names.length > 0,
      name: names[0],
      isHook: HOOK.test(line),
      isModule: MODULE.test(line),
      marks: [...marks],
    };
    if (isDeclaration) [block.marks, attributes] = [[...marks, ...attributes], []];
    // Within a test, a call without a name is some helper's, and so is a Python function.
    for (const name of names)
      if (!isInTest || (name && !isPython)) tests.push({ name, around: [block, ...around] });
    if (names.length > 0) continue;
    if (isStatement) {
      const hook = [block, ...around].findLast(({ isHook }) => isHook);
      (around.find(({ isTest }) => isTest) ?? hook?.parent ?? parent).marks.push(...marks);
    } else if (/^(?:\{ ?)?\w+:/.test(line)) parent.marks.push(...marks);
  }
  return judged(tests);
}

function judged(tests: { name: string; around: Block[] }[]): WrittenTest[] {
  // Many tests may share a block, so its marks are read once.
  const effects = new Map(
    [...new Set(tests.flatMap(({ around }) => around))].map((block) => [block, effectOf(block)]),
  );
  const marked = tests.map(({ name, around }) => {
    const all = around.flatMap((block) => effects.get(block) ?? []);
    return {
      name,
      isModule: Boolean(around[0]?.isModule),
      within: around.slice(1).findLast(({ isTest }) => isTest)?.name,
      skips: all.reduce((sum, { skips }) => sum + skips, 0),
      isOff: all.some(({ isOff }) => isOff),
      isFocused: all.some(({ isFocused }) => isFocused),
    };
  });
  const hasFocus = marked.some(({ isFocused }) => isFocused);
  return marked.map(({ skips, isFocused, ...test }) => ({
    ...test,
    skips: skips + Number(hasFocus && !isFocused),
  }));
}

function effectOf({ marks }: Block): { skips: number; isOff: boolean; isFocused: boolean } {
  const skips = marks.filter((mark) => !FOCUS.test(mark));
  return {
    skips: skips.length,
    isOff: skips.some((mark) => ALWAYS.test(mark)),
    isFocused: skips.length < marks.length,
  };
}

function outwardsFrom(block: Block | undefined): Block[] {
  return block ? [block, ...outwardsFrom(block.parent)] : [];
}

function withoutStrings(line: string): string {
  return line.replace(STRING, '""');
}
