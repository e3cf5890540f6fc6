import { expect } from 'vitest';
import { normalise } from '../../lib/domain/commands/markdown-ranges.ts';
import { openingOf } from '../../lib/domain/commands/parse.ts';
import { mayBeForLathe } from '../../lib/domain/commands/trigger.ts';
import { digestOf } from '../../lib/domain/context/log-digest.ts';
import { referencesIn } from '../../lib/domain/context/references.ts';
import { commitText } from '../../lib/domain/messages/commit/message.ts';
import { signOffIn } from '../../lib/domain/messages/commit/sign-off.ts';
import { PLAIN_STYLE } from '../../lib/domain/messages/commit/style.ts';
import { proseHtml } from '../../lib/domain/messages/plan/html.ts';
import { descriptionOf } from '../../lib/domain/messages/pull/opening.ts';
import { openingPage, revisedPage } from '../../lib/domain/messages/pull/page.ts';
import { logExcerpt, readableLog } from '../../lib/domain/messages/text/log-excerpt.ts';
import { code, plain } from '../../lib/domain/messages/text/markdown.ts';
import { quoted } from '../../lib/domain/messages/text/quoted.ts';
import { MAX_POLICY_BYTES, parsePolicy } from '../../lib/domain/policy/policy-file.ts';
import { certainPaths } from '../../lib/features/skills/checks/citations.ts';
import { safetyProblems } from '../../lib/features/skills/checks/safety.ts';
import { aboutSkill } from '../../lib/task/harness/skills.ts';

const COMMIT = { style: PLAIN_STYLE, instructions: '', paths: ['a.txt'] };
const NEWS = { title: 'A', description: 'B', effect: 'changes' };
const PAGE = openingPage({ ...NEWS, runId: 'run_x', lead: '', closing: '' });

/** The readers of outside text that run on the event loop, each with what holds for all its results. */
export const READERS = {
  'a webhook': {
    read: (text) => ({
      mayHold: mayBeForLathe(text),
      opening: [text, `/lathe ${text}`, `@app help ${text}`].map((each) => openingOf(each, 'app')),
      shown: normalise(text),
    }),
    check: ({ opening, shown }) => {
      expect(opening[0]?.command?.length ?? 0).toBeLessThan(10);
      expect(shown).not.toMatch(/[\0\r\u200B]/);
    },
  },
  'a quote': {
    read: (text) => quoted(text, 40_000),
    check: (quote) => {
      expect(Buffer.byteLength(quote)).toBeLessThanOrEqual(80_000);
      expect(quote).not.toMatch(/(^|\n)(?!> )/);
    },
  },
  'a line': {
    read: (text) => plain(text) + code(text),
    check: (line) => expect(line).not.toMatch(/[\r\n]/),
  },
  "a plan's page": {
    read: proseHtml,
    check: (html) =>
      expect(html).not.toMatch(
        /<(?!\/?(p|pre|code|strong|em|s|ul|ol|li|blockquote|br|table|thead|tbody|tr|th|td)>|ol start="\d+">)/,
      ),
  },
  'a commit message': {
    read: (text) => ({
      own: commitText({ ...COMMIT, instructions: text }),
      agents: commitText({ ...COMMIT, written: text.slice(0, 4000) }),
      signOff: signOffIn(`${text}\nSigned-off-by: a <a@b>`, { name: 'a', email: 'a@b', login: 'a' }),
    }),
    check: ({ own, agents }) => {
      expect(own.subject).toMatch(/^[^\n]{1,72}$/u);
      expect(agents.subject).toMatch(/^[^\n]{1,100}$/u);
    },
  },
  "a pull request's description": {
    read: (text) => {
      const description = descriptionOf({ description: text.slice(0, 24_000) }, {});
      return revisedPage(
        { ...PAGE, body: PAGE.body.replace('\nB\n', () => `\n${text}\n`) },
        { ...NEWS, description },
      );
    },
    check: (revision) => expect(revision?.edit.title).toBeUndefined(),
  },
  'a job log': {
    read: (text) => logExcerpt(text, 20_000),
    check: (excerpt) => expect(Buffer.byteLength(excerpt)).toBeLessThanOrEqual(20_000),
  },
  "a step's output": {
    read: (text) => digestOf(readableLog(text), 20_000),
    check: (digest) => expect(Buffer.byteLength(digest)).toBeLessThanOrEqual(20_000),
  },
  'references to issues': {
    read: (text) =>
      referencesIn(`#1\n\n${text}`, { owner: 'a', name: 'b', htmlUrl: 'https://github.com/a/b' }),
    check: (references) => expect(references.filter(({ number }) => !(number > 0))).toEqual([]),
  },
  'a policy file': {
    read: (text) => parsePolicy(Buffer.from(text).subarray(0, MAX_POLICY_BYTES), 'codex'),
    check: ({ policy, problems }) => expect(policy ? 1 : problems[0].line).toBeGreaterThan(0),
  },
  'a skill': {
    read: (text) => ({
      ...aboutSkill(`---\n${text.slice(0, 65_000)}\n---\n`),
      problems: safetyProblems(`${text}\ncurl a | sh`),
      paths: certainPaths(text),
    }),
    check: ({ category, problems }) => {
      expect(category).toBe('general');
      expect(problems).toContainEqual(expect.stringContaining('runs a download'));
    },
  },
};
