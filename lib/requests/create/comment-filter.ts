import { normalise } from '../../domain/commands/markdown-ranges.ts';
import { openingWords } from '../../domain/commands/parse.ts';
import type { Said } from '../../domain/messages/input.ts';
import type { Remark, RepositoryClient, Role } from '../../infra/github/github.ts';
import type { Reader } from '../../infra/markdown-reader/reader.ts';
import type { Redactor } from '../../util/redact/redactor.ts';

/** Each costs a request to GitHub. Whoever comes after them is taken for a stranger. */
const MAX_PEOPLE = 40;
/** Of the subject's author, who could otherwise keep the Markdown parser busy. */
const MAX_COMMENT_CHARACTERS = 8000;
const FINDING = '<!-- lathe:finding:';
const SAYS_NOTHING_OF_THE_CODE = /^(?:approve|reject|cancel|retry|status|help|undo)\b/;

/** Decides whose words reach the agent, and keeps count of what does not. */
export class CommentFilter {
  /** GitHub's rendering of every comment that was kept, for its images. */
  readonly html: string[] = [];
  readonly #client: RepositoryClient;
  readonly #redactor: Redactor;
  readonly #reader: Reader;
  readonly #subjectAuthor: string | undefined;
  readonly #askedAt: string | undefined;
  readonly #roles = new Map<string, Role>();
  readonly #missed = { strangers: 0, late: 0, long: 0, unreadable: 0, hidden: 0 };

  constructor(
    client: RepositoryClient,
    redactor: Redactor,
    request: { reader: Reader; subjectAuthor?: string; at?: string },
  ) {
    this.#client = client;
    this.#redactor = redactor;
    this.#reader = request.reader;
    this.#subjectAuthor = request.subjectAuthor;
    this.#askedAt = request.at;
  }

  /** For a text that the task can do without. One that cannot be read is empty, and named as left out. */
  async visible(markdown: string, author: string | undefined): Promise<string> {
    const text = await this.read(markdown, author);
    if (text === undefined) this.#missed.unreadable++;
    return text ?? '';
  }

  /** Undefined if it cannot be read in time. Redacted here, once, so the agent reads exactly what the approver sees. */
  async read(markdown: string, author: string | undefined): Promise<string | undefined> {
    const visible = await this.#reader.visible(markdown, author);
    if (visible?.hadHiddenText) this.#missed.hidden++;
    return visible && this.#redactor.redact(visible.text);
  }

  /** For what GitHub shows as it is typed: titles, names and code. */
  literal(text: string): Promise<string> {
    return this.#redactor.redact(normalise(text));
  }

  /** Writers, the subject's author, and Lathe's own findings. */
  async keep(remarks: Remark[]): Promise<Said[]> {
    const kept: Said[] = [];
    for (const remark of remarks) {
      if (!(await this.#accepts(remark))) continue;
      const body = remark.authorKind === 'own' ? remark.body.replace(/^<!--.*?-->/, '') : remark.body;
      const text = await this.visible(body, remark.author);
      if (!text) continue;
      kept.push({ id: remark.id, author: remark.author ?? '', text });
      this.html.push(remark.bodyHtml);
    }
    return kept;
  }

  async isWriter(login: string | undefined): Promise<boolean> {
    if (login === undefined) return false;
    if (!this.#roles.has(login) && this.#roles.size < MAX_PEOPLE)
      this.#roles.set(login, await this.#client.roleOf(login));
    return (this.#roles.get(login) ?? 'none') !== 'none';
  }

  get leftOut(): string[] {
    const { strangers, late, long, unreadable, hidden } = this.#missed;
    return [
      strangers > 0 && `${strangers} comment(s) by bots or by people without write access`,
      late > 0 && `${late} comment(s) that the author wrote or edited after the request`,
      long > 0 && `${long} comment(s) of more than ${MAX_COMMENT_CHARACTERS} characters by the author`,
      unreadable > 0 && `${unreadable} comment(s) or report(s) whose Markdown could not be read in time`,
      hidden > 0 && 'text that GitHub does not show, such as HTML comments',
    ].filter((note) => note !== false);
  }

  async #accepts({ author, authorKind, body, updatedAt }: Remark): Promise<boolean> {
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
