import { normalise } from '../commands/markdown-ranges.ts';
import { openingWords } from '../commands/parse.ts';
import { visibleText } from '../commands/visible-text.ts';
import type { Remark, RepositoryClient, Role } from '../github/github.ts';
import type { Said } from '../messages/input.ts';
import type { Redactor } from '../redact/redactor.ts';

/** Each costs a request to GitHub. Whoever comes after them is taken for a stranger. */
const MAX_PEOPLE = 40;
/** Of the subject's author, who could otherwise keep the Markdown parser busy. */
const MAX_COMMENT_CHARACTERS = 8000;
const FINDING = '<!-- lathe:finding:';
const SAYS_NOTHING_OF_THE_CODE = /^(?:approve|reject|cancel|retry|status|help|undo)\b/;

/** Decides whose words reach the agent, and keeps count of what does not. */
export class Listener {
  /** GitHub's rendering of everything that was heard, for its images. */
  readonly html: string[] = [];
  readonly #client: RepositoryClient;
  readonly #redactor: Redactor;
  readonly #subjectAuthor: string | undefined;
  readonly #askedAt: string | undefined;
  readonly #roles = new Map<string, Role>();
  readonly #missed = { strangers: 0, late: 0, long: 0, hidden: 0 };

  constructor(
    client: RepositoryClient,
    redactor: Redactor,
    request: { subjectAuthor?: string; at?: string },
  ) {
    this.#client = client;
    this.#redactor = redactor;
    this.#subjectAuthor = request.subjectAuthor;
    this.#askedAt = request.at;
  }

  /** Redacted here, once, so that the agent reads exactly what the approver is shown. */
  visible(markdown: string): Promise<string> {
    const { text, hadHiddenText } = visibleText(markdown);
    if (hadHiddenText) this.#missed.hidden++;
    return this.#redactor.redact(text);
  }

  /** For what GitHub shows as it is typed: titles, names and code. */
  literal(text: string): Promise<string> {
    return this.#redactor.redact(normalise(text));
  }

  /** Writers, the subject's author, and Lathe's own findings. */
  async hear(remarks: Remark[]): Promise<Said[]> {
    const heard: Said[] = [];
    for (const remark of remarks) {
      if (!(await this.#listensTo(remark))) continue;
      const body = remark.authorKind === 'own' ? remark.body.replace(/^<!--.*?-->/, '') : remark.body;
      const text = await this.visible(body);
      if (text) heard.push({ author: remark.author ?? '', text });
      this.html.push(remark.bodyHtml);
    }
    return heard;
  }

  async isWriter(login: string | undefined): Promise<boolean> {
    if (login === undefined) return false;
    if (!this.#roles.has(login) && this.#roles.size < MAX_PEOPLE)
      this.#roles.set(login, await this.#client.roleOf(login));
    return (this.#roles.get(login) ?? 'none') !== 'none';
  }

  get leftOut(): string[] {
    const { strangers, late, long, hidden } = this.#missed;
    return [
      strangers > 0 && `${strangers} comment(s) by bots or by people without write access`,
      late > 0 && `${late} comment(s) that the author wrote or edited after the request`,
      long > 0 && `${long} comment(s) of more than ${MAX_COMMENT_CHARACTERS} characters by the author`,
      hidden > 0 && 'text that GitHub does not show, such as HTML comments',
    ].filter((note) => note !== false);
  }

  async #listensTo({ author, authorKind, body, updatedAt }: Remark): Promise<boolean> {
    if (authorKind === 'own') return body.startsWith(FINDING);
    if (isMereCommand(body)) return false;
    if (authorKind === 'person' && (await this.isWriter(author))) return true;
    const isAuthor = author !== undefined && author === this.#subjectAuthor;
    // With `--yes` nobody looks again, so the requester must have been able to read it.
    const isLate = this.#askedAt !== undefined && Date.parse(updatedAt) >= Date.parse(this.#askedAt);
    // Cut short, a text can show what it hid when whole.
    const isLong = body.length > MAX_COMMENT_CHARACTERS;
    const missed = (!isAuthor && 'strangers') || (isLate && 'late') || (isLong && 'long');
    if (missed) this.#missed[missed]++;
    return !missed;
  }
}

function isMereCommand(body: string): boolean {
  const words = openingWords(body);
  return words !== undefined && (words.length < 2 || SAYS_NOTHING_OF_THE_CODE.test(words[0] ?? ''));
}
