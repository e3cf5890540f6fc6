import { ANSWER, result, shell } from './conversation.ts';

/** A pull request with a thread by the maintainer on each of two files. */
export async function reviewed(stage, options = {}) {
  const pr = await stage.pullRequest({ files: { 'one.txt': '1\n', 'two.txt': '2\n' }, ...options });
  const open = async (path, body) => (await pr.pull.commentInline('maintainer', { path, line: 1, body })).id;
  return { pr, one: await open('one.txt', 'Spell it out.'), two: await open('two.txt', 'Drop this file.') };
}

/** A script that deals with the first thread, and declines the second. */
export function mending({ one, two }) {
  const replies = [
    { thread: one, reply: 'Spelled out in one.txt.', changed: true },
    { thread: two, reply: 'The build reads it.', changed: false },
  ];
  return `echo one > one.txt; ${result({ replies })}`;
}

export function address(pr, script, steps = [ANSWER]) {
  return pr.carryOut(`${shell(script, '--yes')}\nAddress the review comments.`, { script: steps });
}

/** What was posted in a thread after its first comment. */
export function repliesIn(pr, thread) {
  return pr.pull.inlineComments.filter(({ inReplyTo }) => inReplyTo === thread).map(({ body }) => body);
}

/** What the next request would give its agent, and what it would leave out. */
export async function nextInput(pr, command = '/lathe process') {
  const request = await pr.ask(command);
  const shown = `${request.body}\n${request.check.text}`;
  await pr.say('writer', `/lathe cancel ${request.id}`);
  return shown;
}
