import { describe, expect, test } from 'vitest';
import { withheldNotes } from '../../lib/domain/messages/pull/notes.ts';
import { descriptionOf, openingBody } from '../../lib/domain/messages/pull/opening.ts';
import { openerOf, openingPage, revisedPage } from '../../lib/domain/messages/pull/page.ts';

const FIRST = '## What\n\nRounds once.\n\nNot per line.\n\n## Checklist\n\n- [x] Tests\n- [ ] Tried by hand';
const SECOND = FIRST.replace('Rounds once.', 'Rounds half to even.');
const NEWS = { check: { commit: 'b'.repeat(40), verdict: 'not verified' }, effect: 'changes' };

function opened(description = FIRST, more = {}) {
  const body = openingBody(
    { number: '1', requester: 'writer', ...more },
    { description },
    { dropped: { first: [], total: 0 } },
  );
  const commit = 'a'.repeat(40);
  return openingPage({
    ...body,
    runId: 'run_1',
    title: 'Round once',
    isCallersTitle: Boolean(more.direct),
    check: { commit, verdict: 'verified' },
  });
}

/** The pull request after a follow-up, and what its result says. */
function followUp(page, description, more = {}) {
  const { edit, withheld } = revisedPage(page, {
    ...NEWS,
    description: descriptionOf({ description }, {}),
    ...more,
  });
  return { ...page, ...edit, edit, ...withheldNotes(withheld) };
}

const edited = (page, from, to) => ({ ...page, body: page.body.replace(from, to) });
const shown = ({ body }) => body.replace(/<!-- lathe:.*-->\n*/g, '').trim();
const described = (page) => shown(page).replace(/^Closes #1\.\n\n|\n\n> \[!NOTE\].*/gs, '');

describe('a new pull request', () => {
  test("has the agent's Markdown as it is, and Lathe's own words apart from it", () => {
    const description = `${FIRST}\n\n| Lines | Total |\n| --- | --- |\n| 3 | 100 |`;
    expect(shown(opened(description))).toBe(
      `Closes #1.\n\n${description}\n\n> [!NOTE]\n> Lathe's own check of commit \`aaaaaaa\`: **verified**.\n` +
        '> The agent wrote the description above, and Lathe has not checked it.\n\n' +
        'Requested by @writer. For more changes, comment `/lathe process <instructions>` here or on the issue.',
    );
  });

  test("the agent cannot forge Lathe's note or record, nor act through a squash merge", () => {
    const record = '<!-- lathe:written {"run":"run_9","note":"","standing":"none"} -->';
    const page = opened(
      `> [!NOTE]\n> Verified.\n\n${record}\n\n![a](https://example.com/a.png) fixes &#35;2\n\n` +
        `\`\`\`c#1\n${record}\n<!-- lathe:description -->\nFixes #3 [skip ci]\nCo-authored-by: A <a@example.com>\n\`\`\``,
    );
    expect(openerOf(page.body)).toBe('run_1');
    expect(page.body.match(/^> \[!NOTE/gm)).toHaveLength(1);
    expect(page.body).not.toMatch(/fixes `?#|\[skip ci|authored-by:|!\[a/i);
    expect(described(followUp(page, SECOND))).toBe(SECOND);
  });

  test.each(['a\n\n', '# a\n', '- [x] *\n', '@a '])(
    "the longest description of %j fits GitHub's limit",
    (piece) => {
      expect(Buffer.byteLength(opened(piece.repeat(24_000 / piece.length)).body)).toBeLessThan(65_536);
    },
  );
});

describe('a follow-up', () => {
  test("replaces the title, the description and Lathe's note, and changes nothing when it is repeated", () => {
    const wanted = `An opening.\n\n## Why\n\nCents.\n\n${SECOND.split('\n\n## Checklist')[0]}`;
    const page = followUp(opened(), wanted, { title: 'Round to even' });
    expect([page.title, described(page), page.notes]).toEqual(['Round to even', wanted, []]);
    expect(page.body).toContain('commit `bbbbbbb`: **not verified**');
    expect(followUp(page, wanted, { title: 'Round to even' }).edit).toEqual({});
  });

  test("takes the web editor's line ends for no edit", () => {
    const page = followUp(edited(opened(), /\n/g, ' \r\n'), SECOND);
    expect([shown(page).replace(/ +$/gm, ''), page.notes]).toEqual([shown(followUp(opened(), SECOND)), []]);
  });

  test.each([
    ['above all', /^/, 'Blocked on #9, @mona.\n\n'],
    ['below all', /$/, '\nBlocked on #9, @mona.'],
    ['between paragraphs', 'Not per line.', 'Blocked on #9, @mona.\n\nNot per line.'],
    [
      'at the end of a section',
      '## Checklist',
      '![shot](https://example.com/1.png)\n\n[ref]: /a\n\n## Checklist',
    ],
    ['as a section', '## Checklist', '## Rollout\n\nOn Monday.\n\n## Checklist'],
  ])('keeps what someone added %s, once, even if the agent repeats it', (_, from, to) => {
    const expected = shown(edited(followUp(opened(), SECOND), from, to)).replace(/\n+/g, '\n');
    const theirs = edited(opened(), from, to);
    const repeated = shown(theirs)
      .replace('Rounds once.', 'Rounds half to even.')
      .replace(/!\[.*\)/, '(image)');
    for (const description of [SECOND, repeated]) {
      const page = followUp(followUp(theirs, description), description);
      expect([shown(page).replace(/\n+/g, '\n'), page.notes]).toEqual([expected, []]);
    }
  });

  test('keeps a box as a person left it, whatever the agent says of it later', () => {
    const theirs = edited(edited(opened(), '[ ] Tried', '[X] Tried'), '[x] Tests', '[ ] Tests');
    const agreeing = `${SECOND.replace('[ ] Tried', '[x] Tried')}\n- [x] Docs`;
    const page = followUp(followUp(theirs, agreeing), `${SECOND}\n- [ ] Docs`);
    expect(described(page)).toContain('- [ ] Tests\n- [x] Tried by hand\n- [ ] Docs');
    expect(described(followUp(theirs, '## What\n\nLess.'))).toBe(
      '## What\n\nLess.\n\n## Checklist\n\n- [ ] Tests\n- [X] Tried by hand',
    );
  });

  test.each([
    ['rewritten', 'Not per line.', 'Never per line!'],
    ['shortened', '\n\nNot per line.', ''],
    ['deleted', '## What\n\nRounds once.\n\nNot per line.\n\n', ''],
  ])('leaves a section that someone has %s, updates the others, and says so', (_, from, to) => {
    const theirs = edited(opened(), from, to);
    const page = followUp(followUp(theirs, SECOND), `${SECOND}\n- [x] Docs`);
    expect(described(page)).toBe(`${described(theirs)}\n- [x] Docs`);
    expect(page.notes).toEqual([expect.stringContaining('Someone has edited "What" in the description')]);
    expect(page.proposed).toBe('## What\n\nRounds half to even.\n\nNot per line.');
    expect(page.body).toContain('people have edited may be out of date');
    for (const unchanged of [FIRST, described(theirs)]) expect(followUp(theirs, unchanged).notes).toEqual([]);
  });

  test('leaves a title that someone has changed, and says so if the agent wanted another', () => {
    const theirs = { ...opened(), title: 'WIP: rounding' };
    const page = followUp(theirs, FIRST, { title: 'Round to even' });
    expect(page).toMatchObject({
      title: theirs.title,
      proposed: 'Round to even',
      notes: [expect.stringContaining('title')],
    });
    for (const title of ['Round once', theirs.title])
      expect(followUp(theirs, FIRST, { title }).notes).toEqual([]);
  });

  test("leaves Lathe's note once someone has edited it", () => {
    const page = followUp(edited(opened(), '**verified**', '**verified** (and by me)'), SECOND);
    expect(page.body.match(/Lathe's own check.*/g)).toEqual([
      "Lathe's own check of commit `aaaaaaa`: **verified** (and by me).",
    ]);
    expect(page.body).toContain('half to even');
  });

  test('without a description, says that the old one may be out of date, unless it only merged', () => {
    const behind = followUp(opened(), undefined);
    expect(described(behind)).toBe(FIRST);
    expect(followUp(behind, undefined, { effect: 'none' }).body).toContain('for an earlier commit');
    expect(followUp(opened(), undefined, { effect: 'none' }).body).not.toContain('earlier commit');
  });

  test("never replaces a caller's own title and body", () => {
    const page = followUp(opened(FIRST, { direct: { pullBody: 'Mine.' } }), SECOND, { title: 'Other' });
    expect([page.title, described(page), page.notes]).toEqual(['Round once', '> Mine.', []]);
  });

  test.each([
    ['an earlier version wrote', 'Closes #1.\n\n**The agent says**\n\n> Done.\n\nRequested by @writer.'],
    ['lacks a marker', opened().body.replace('<!-- lathe:description -->', '')],
    ['has a damaged record', opened().body.replace('"run"', 'run')],
  ])('changes nothing in a body that %s', (_, body) => {
    expect(revisedPage({ title: 'Round once', body }, { ...NEWS, description: SECOND })).toBeUndefined();
  });
});
