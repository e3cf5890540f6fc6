import { normalise } from '../../domain/commands/markdown-ranges.ts';
import { type Opening, openingOf } from '../../domain/commands/parse.ts';
import { isListedBot } from '../../domain/context/bots.ts';
import type { Said } from '../../domain/context/material.ts';
import { type Answer, answersIn, withoutMarkers } from '../../domain/feedback/marker.ts';
import type { Document, Remark, RepositoryClient, Role } from '../../infra/github/github.ts';
import type { Reader } from '../../infra/markdown-reader/reader.ts';
import type { Redactor } from '../../util/redact/redactor.ts';

/** Each costs a request to GitHub. Whoever comes after them is taken for a stranger. */
const MAX_PEOPLE = 40;
/** Of someone without write access, who could otherwise keep the Markdown parser busy. */
const MAX_COMMENT_CHARACTERS = 8000;
const FINDING = '<!-- lathe:finding:';
const SAY_NOTHING_OF_THE_CODE = ['approve', 'reject', 'cancel', 'retry', 'status', 'help', 'undo', 'check'];
const SPEAK_TO_A_RUN = ['steer', 'answer'];

interface Rules {
  reader: Reader;
  subjectAuthor?: string;
  /** GitHub's time of the request. */
  at?: string;
  /** The policy's `context.bots`. */
  bots?: string[];
}

/** Whose words count in one place, beside those of writers and listed bots. */
interface Guests {
  authors: (string | undefined)[];
  /** The ids of comments that the request points at, whoever wrote them. */
  pointedAt?: number[];
}

/** A text that reaches the agent, and so do its images and files. */
export interface Source extends Document {
  /** Such as `a comment by octocat`. */
  where: string;
  /** A comment's. */
  id?: number;
}

/** Decides whose words reach the agent, and keeps count of what does not. */
export class CommentFilter {
  /** Every comment that was kept, in the order of the calls. */
  readonly sources: Source[] = [];
  readonly #client: RepositoryClient;
  readonly #redactor: Redactor;
  readonly #rules: Rules;
  readonly #roles = new Map<string, Role>();
  readonly #missed = { strangers: 0, unchecked: 0, late: 0, long: 0, unreadable: 0, hidden: 0 };
  readonly #unlistedBots: string[] = [];
  readonly #notes: string[] = [];

  constructor(client: RepositoryClient, redactor: Redactor, rules: Rules) {
    this.#client = client;
    this.#redactor = redactor;
    this.#rules = rules;
  }

  /** For a text that the task can do without. One that cannot be read is empty, and named as left out. */
  async visible(markdown: string, author: string | undefined): Promise<string> {
    const text = await this.read(markdown, author);
    if (text === undefined) this.#missed.unreadable++;
    return text ?? '';
  }

  /** Undefined if it cannot be read in time. Redacted here, once, so the agent reads exactly what the approver sees. */
  async read(markdown: string, author: string | undefined): Promise<string | undefined> {
    const visible = await this.#rules.reader.visible(markdown, author);
    if (visible?.hadHiddenText) this.#missed.hidden++;
    return visible && this.#redactor.redact(visible.text);
  }

  /** For what GitHub shows as it is typed: titles, names, code and logs. */
  literal(text: string): Promise<string> {
    return this.#redactor.redact(normalise(text));
  }

  /** What writers, listed bots and the guests wrote, and Lathe's own findings and replies. */
  async keep(remarks: Remark[], guests: Guests = { authors: [this.#rules.subjectAuthor] }): Promise<Said[]> {
    const kept: Said[] = [];
    for (const remark of remarks) {
      if ((await this.isMereCommand(remark)) || !(await this.admits(remark, guests))) continue;
      const { id, author = 'a deleted account', bodyHtml: html } = remark;
      const answers = await this.#answersIn(remark);
      const isLathes = remark.authorKind === 'own' || answers;
      const text = await this.visible(isLathes ? ownWords(remark) : remark.body, author);
      if (!text) continue;
      if (answers) {
        // Whichever account posted it. It has no attachments, whatever addresses its agent wrote.
        kept.push({ id, author: 'Lathe', text, answers });
        continue;
      }
      const isToRun = SPEAK_TO_A_RUN.includes((await this.openingOf(remark))?.command ?? '');
      kept.push({ id, author, text, ...(isToRun && { isToRun }) });
      this.sources.push({ where: `a comment by ${author}`, id, html, text });
    }
    return kept;
  }

  /** For comments that were kept, and do not reach the agent after all. */
  takeBack(said: Said[]): void {
    for (const { id } of said) {
      const index = this.sources.findLastIndex((source) => source.id === id);
      if (index >= 0) this.sources.splice(index, 1);
    }
  }

  /** One that is refused is counted as left out. */
  async admits(remark: Remark, { authors, pointedAt = [] }: Guests): Promise<boolean> {
    const { id, author, authorKind, body } = remark;
    const isPointedAt = pointedAt.includes(id);
    if (authorKind === 'own') return isPointedAt || body.startsWith(FINDING) || answersIn(body).length > 0;
    const isTrusted = await this.trusts(remark);
    if (isTrusted) return true;
    const isGuest = isPointedAt || (author !== undefined && authors.includes(author));
    if (!isGuest && authorKind === 'bot') this.#unlistedBots.push(author ?? '');
    else if (!isGuest) this.#missed[isTrusted === undefined ? 'unchecked' : 'strangers']++;
    else if (this.#isLate(remark, isPointedAt)) this.#missed.late++;
    // Cut short, a text can show what it hid when whole.
    else if (!isPointedAt && body.length > MAX_COMMENT_CHARACTERS) this.#missed.long++;
    else return true;
    return false;
  }

  /** Whether it is by a writer or a listed bot. Undefined once too many people have been looked up. */
  async trusts({ author, authorKind }: Remark): Promise<boolean | undefined> {
    if (author === undefined) return false;
    if (authorKind === 'bot') return isListedBot(author, this.#rules.bots ?? []);
    if (!this.#roles.has(author) && this.#roles.size < MAX_PEOPLE)
      this.#roles.set(author, await this.#client.roleOf(author));
    return this.#roles.has(author) ? this.#roles.get(author) !== 'none' : undefined;
  }

  /** Undefined unless it starts with a command or a request. */
  async openingOf({ body }: Remark): Promise<Opening | undefined> {
    return openingOf(body, await this.#client.appSlug());
  }

  async isMereCommand(remark: Remark): Promise<boolean> {
    const { command = '', hasWords = true } = (await this.openingOf(remark)) ?? {};
    return !hasWords || SAY_NOTHING_OF_THE_CODE.includes(command);
  }

  /** For whatever else is left out. */
  leaveOut(...notes: (string | false)[]): void {
    this.#notes.push(...notes.filter((note) => note !== false));
  }

  get leftOut(): string[] {
    const { strangers, unchecked, late, long, unreadable, hidden } = this.#missed;
    const bots = this.#unlistedBots;
    return [
      strangers > 0 && `${strangers} comment(s) by people without write access`,
      bots.length > 0 &&
        `${bots.length} comment(s) by bots that context.bots does not list: ${[...new Set(bots)].join(', ')}`,
      unchecked > 0 &&
        `${unchecked} comment(s) by people after the first ${MAX_PEOPLE}, whose access was not checked`,
      late > 0 && `${late} text(s) that someone without write access wrote or edited after the request`,
      long > 0 &&
        `${long} comment(s) of over ${MAX_COMMENT_CHARACTERS} characters by someone without write access`,
      unreadable > 0 && `${unreadable} comment(s) or report(s) whose Markdown could not be read in time`,
      hidden > 0 && 'text that GitHub does not show, such as HTML comments',
      ...this.#notes,
    ].filter((note) => note !== false);
  }

  /** Anyone can write the marker. A writer's is believed, since a local command posts as its user. */
  async #answersIn(remark: Remark): Promise<Answer[] | undefined> {
    const { body, authorKind } = remark;
    const answers = answersIn(body);
    if (answers.length === 0 || authorKind === 'bot') return undefined;
    return authorKind === 'own' || (await this.trusts(remark)) ? answers : undefined;
  }

  /** With `--yes` nobody looks again, so the requester must have been able to read it. */
  #isLate({ updatedAt, isEdited }: Remark, isPointedAt: boolean): boolean {
    const after = Date.parse(updatedAt) - Date.parse(this.#rules.at ?? '');
    // GitHub's times are to the second. What the request points at was there before it.
    return after > 0 || (after === 0 && (isEdited === true || !isPointedAt));
  }
}

/** Without its marker, and without a status's preview, which may be of a patch that nobody has approved. */
function ownWords({ body }: Remark): string {
  return withoutMarkers(body).replace(/^<details>.*/ms, '');
}
