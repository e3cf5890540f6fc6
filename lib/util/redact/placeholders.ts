/** Shorter settings, such as a placeholder key, would match ordinary words. */
export const SHORTEST_SECRET = 8;

/** What a shell, a template or a format string fills in, and what a reader is asked to. */
const SLOTS = [
  /<[^<>]+>|<%.*%>|&lt;.+&gt;|%3C.+%3E|\[[^[\]]+\]|\([a-z _-]+\)/i,
  /[$#%]?\{.*\}|\$\(.+\)|\\\(.+\)/,
  /\$(?:env:)?[A-Za-z_]+\d?(?:_\w+)?|\$\d|%[A-Za-z_]\w*%|@\w+@|__\w+__|:[a-z_]+/,
  /%(?:\(\w+\)|\[\d\]|\d\$)?[svdq@]/,
  // The end of one string, an expression, and the start of the next.
  /["'`] ?[+.&|~,].+[+.&|~,] ?["'`]/,
];
const SLOT = new RegExp(`^(?:${SLOTS.map(({ source }) => source).join('|')})$`);

const FILLER = /x{3,}|X{3,}|0{6,}|[*•●#?.…_-]{3,}|…/g;

/** A masked key often keeps this many characters at its ends. */
const SHOWN_OF_MASKED = 8;

/** One of these makes a phrase a placeholder, whatever its other words are. */
const TELLING_WORD =
  /^(?:your|example|placeholder|changeme|replaceme|replace|insert|redacted|dummy|fake|sample|here|todo)$/i;

/** A phrase of nothing but these is a placeholder too, with or without anything between them. */
const PLAIN_WORDS = new RegExp(
  `^(?:${[
    'your|my|the|some|this|is|not|nota|real|new|own|strong|secure|please|change|replace|set|insert|enter|put|me|it',
    'with|goes|here|example|sample|placeholder|dummy|fake|test|redacted|hidden|masked|removed|todo|tbd|none',
    'db|database|user|admin|api|access|auth|bot|app|private|pass|word|passwd|pwd|secret|token|key|foo|bar',
  ].join('|')})+(?:1|123|1234|12345|123456)?$`,
  'i',
);

const VARIABLE_NAME = /^(?:[A-Z]+_)+(?:PASSWORD|PASSWD|PASS|PWD|PW|SECRET|TOKEN|KEY)$/;

/** The keys in the manuals of AWS and GitHub. */
const DOCUMENTED = /EXAMPLE(?:KEY)?$|^16C7e42F292c6912E7710c838347Ae178B4a$/;

/** No placeholder is longer, and the patterns above stay quick. */
const LONGEST = 200;

/** Whether a password, or a key without its vendor's prefix, only marks the place of one. */
export function isPlaceholder(text: string): boolean {
  if (text.length > LONGEST) return text.replace(FILLER, '').length <= SHOWN_OF_MASKED;
  const bare = text.replace(/^(["'`])(.*)\1$/, '$2');
  return SLOT.test(text) || SLOT.test(bare) || DOCUMENTED.test(bare) || isMasked(bare) || isPhrase(bare);
}

function isMasked(text: string): boolean {
  const shown = text.replace(FILLER, '').replace(/[._-]/g, '');
  return shown.length <= Math.min(SHOWN_OF_MASKED, text.length / 2);
}

function isPhrase(text: string): boolean {
  const words = text.replace(FILLER, ' ').split(/[\s._!-]+/);
  // A generated password has digits, or capitals in the middle of its words.
  const isProse = words.every((word) => /^(?:[A-Z]?[a-z]*|[A-Z]+)$/.test(word));
  return (
    (isProse && words.some((word) => TELLING_WORD.test(word))) ||
    PLAIN_WORDS.test(words.join('')) ||
    VARIABLE_NAME.test(text)
  );
}
