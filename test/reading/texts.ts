import fc from 'fast-check';

/** GitHub's limit for a comment or a description. */
export const LONGEST = 65_536;

export const filled = (unit, length = LONGEST) =>
  unit.repeat(Math.ceil(length / unit.length)).slice(0, length);

export const NESTED_IMAGES = `${'!['.repeat(4000)}a${'](a)'.repeat(4000)}`;

export const SLOW = {
  'nested images': NESTED_IMAGES,
  'closing brackets': filled(']'),
  'lazy quote lines': `> ${filled('a\n', LONGEST - 2)}`,
  'setext headings': filled('a\n=\n'),
};

export const ORDINARY = {
  prose: filled(
    '## Steps\n\nRun `npm test`, and see [the guide](https://example.com/a) for **why** it fails.\n\n',
  ),
  list: filled('- [x] Mend `parse` in [#12](https://example.com/12) by @someone\n'),
  table: `| Test | File | Result |\n|---|---|---|\n${filled('| adds | `a.ts` | ok |\n', 65_000)}`,
  log: filled('[12:00:01] INFO at handle (server.js:12) [request 7]\n'),
};

const MARKS = [
  ...[
    '![',
    '[',
    ']',
    '](a)',
    '](',
    '(',
    ')',
    '[a]',
    '[a]: b\n',
    '[^a]',
    '[^a]: ',
    '*',
    '_',
    '**',
    '`',
    '```',
    '~~~',
  ],
  ...['>', '> ', '- ', '1. ', '#', '=\n', '-\n', '|', '|-', '\\', '&', '&#', '@a', '://', 'www.'],
  ...['<', '<a ', '<a>', '</b>', '<pre>', '<img src=a>', '<!--', '-->', '<?', '<![CDATA[', '"', "'", '='],
  ...[
    '{',
    '}',
    ',',
    ':',
    ': ',
    '? ',
    '*a ',
    '&a ',
    '!a ',
    '\\q',
    '%',
    '---\n',
    'verify: ',
    'allowed-tools: ',
  ],
  ...['/lathe ', '--budget ', 'fixes ', 'curl ', '##[error]', '\x1b[', '\u200B', '語', '😀', '\0'],
  ...['a', '1', '.', '/', '-', ' ', '\t', '\r', '\n', '\n', '\n\n'],
];

/** Parsers are slow over one thing repeated, or over many openings and then many closings. */
export function repetitive(length) {
  const unit = fc.string({ unit: fc.constantFrom(...MARKS), minLength: 1, maxLength: 3 });
  const few = fc.string({ unit: fc.constantFrom(...MARKS), maxLength: 2 });
  return fc.tuple(few, unit, few, fc.option(unit, { freq: 2 })).map(([start, opening, middle, closing]) => {
    const times = Math.floor((length - start.length - middle.length) / (opening + (closing ?? '')).length);
    return start + opening.repeat(times) + middle + (closing ?? '').repeat(times);
  });
}
