import type { Outcome } from '../outcome/outcome.ts';
import {
  type AgentReply,
  type GivenThread,
  type Observed,
  type Replies,
  type Reply,
  ThreadRef,
} from './reply.ts';

/** After any other, the agent has not finished or its patch still waits, and no thread is to count as handled. */
const SETTLED: Outcome['kind'][] = ['pushed', 'already-applied', 'unchanged', 'handed-over'];

export interface ReplyFacts {
  threads: GivenThread[];
  replies: AgentReply[];
  /** It answers the thread that the request was written in, unless a reply does. */
  summary: string | undefined;
  outcome: Outcome;
  /** The paths that the patch changes, and the files and folders whose edits were left out of it. */
  edited: string[];
  dropped: string[];
}

/** Puts what Lathe observed beside each of the agent's replies. None is posted yet. */
export function judgeReplies(facts: ReplyFacts): Replies {
  const { threads, replies, summary, outcome } = facts;
  const given = threads.flatMap((thread): Reply[] => {
    const isHere = thread.asked === 'here';
    const said = replies.find((reply) => reply.thread.id === thread.id);
    const reply = said ?? (isHere && summary ? { thread, text: summary } : undefined);
    if (!reply) return [];
    const observed = observe(reply, facts);
    const isInCommit = observed === 'pushed' || observed === 'pushed-elsewhere';
    const commit = isInCommit && outcome.kind === 'pushed' ? outcome.commit : undefined;
    const delivery = isHere && mayBePosted(observed, outcome) ? 'in-status' : 'unsent';
    return [{ thread: reply.thread, text: reply.text, observed, commit, delivery }];
  });
  // Where the request does not tell, an agent that answers one thread has taken it to be about them all.
  const isAboutAll = given.length > 0 && threads.every(({ asked }) => !asked);
  const isMissed = ({ id, asked }: GivenThread): boolean =>
    (isAboutAll || asked === 'elsewhere') && !given.some(({ thread }) => thread.id === id);
  const missed = SETTLED.includes(outcome.kind) ? threads.filter(isMissed) : [];
  return { given, unanswered: missed.map((thread) => ThreadRef.parse(thread)) };
}

export function isDue({ observed, delivery }: Reply, outcome: Outcome): boolean {
  return delivery === 'unsent' && mayBePosted(observed, outcome);
}

function mayBePosted(observed: Observed, { kind }: Outcome): boolean {
  return observed !== 'not-pushed' && SETTLED.includes(kind);
}

function observe({ thread: { path }, changed }: AgentReply, facts: ReplyFacts): Observed {
  const { outcome, edited, dropped } = facts;
  if (!(changed ?? (outcome.kind !== 'unchanged' || dropped.length > 0))) return 'unchanged';
  if (outcome.kind === 'already-applied') return 'already-applied';
  if (outcome.kind !== 'pushed') return 'not-pushed';
  if (path === undefined || edited.includes(path)) return 'pushed';
  const wasDropped = dropped.some((each) => path === each || path.startsWith(each.replace(/\/?$/, '/')));
  return wasDropped ? 'not-pushed' : 'pushed-elsewhere';
}
