import type { TaskCommand } from '../commands/table.ts';
import type { Answer } from '../feedback/marker.ts';

/** One comment, as the agent is given it. */
export interface Said {
  id: number;
  author: string;
  text: string;
  /** Set if it is one of Lathe's replies to feedback. */
  answers?: Answer[];
  /** It steers a run or answers its question, so that run's agent has had it. */
  isToRun?: boolean;
}

/** An inline thread, or the body of a review. */
export interface Feedback {
  /** The id that a reply to it names: that of an inline thread's first comment, or of a review. */
  thread?: number;
  /** An inline thread's file, and its last line. */
  path?: string;
  line?: number;
  /** Where it is, if the request is on an issue. */
  pull?: { number: number; htmlUrl: string };
  /** Such as `src/a.ts, lines 3-5`. By default it is a review. */
  place?: string;
  hunk?: string;
  said: Said[];
}

export interface Failure {
  name: string;
  /** One for each failed step, and for whatever else tells the cause. */
  reports: { title: string; text?: string }[];
}

export interface IssueText {
  /** Such as `#12` or `acme/widgets#12`. */
  label: string;
  kind: 'issue' | 'pull request';
  isOpen: boolean;
  /** By the request. Otherwise the pull request closes it. */
  isNamed: boolean;
  /** Its title and description, unless they are left out. */
  opening?: Said;
  discussion: Said[];
}

export interface AttachedFile {
  name: string;
  /** Such as `a comment by octocat`. */
  where: string;
  text: string;
}

/** What the agent's input is made from: visible text, already redacted, by people whom Lathe listens to. */
export interface Material {
  command: TaskCommand;
  instructions: string;
  preface?: string;
  plan?: string;
  /** A direct task has none. */
  subject?: { kind: IssueText['kind']; title: string; description: string };
  /** The pull request that is open from an issue's branch. */
  pull?: { number: number; title: string; description: string };
  /** The inline thread in which the command was written. */
  here?: Feedback;
  /** The threads, reviews and comments that the request links to. */
  linked: Feedback[];
  unresolved: Feedback[];
  failures: Failure[];
  issues: IssueText[];
  /** Oldest first. */
  discussion: Said[];
  files: AttachedFile[];
}
