/** These say no more than the command: "setup this repo please", "setup Lathe for our project". */
const IDLE =
  /^(?:please|pls|thanks|now|again|here|it|for|the|this|our|my|lathe|yourself|verification|repo|repository|project)$/i;
const NAME_AND_FLAGS =
  /^\s*\p{L}+(?:[^\S\n]+(?:[\p{Pd}−ー]{2}|[–—])(?:yes|fresh|\p{L}+(?:=|[^\S\n]+)\S*[^\s:：]))*/iu;
const SET_APART = /^\s*(?:[:：]|\p{Pd}+\s)/u;
/** "use Node 22", "see ci.yml", "with Postgres" */
const ADVICE =
  /^(?:please )?(?:use|using|with|without|from|see|look|follow|run|try|skip|leave|keep|add|include|only|also|but|do|don['’]t)(?:\s|$)/i;
/** "the tests need Postgres" */
const VERB =
  /\b(?:is|are|has|have|needs?|requires?|uses?|runs? (?:by|via|through)|lives?|takes?|fails?|expects?|must|should)\b/i;
/** What follows these describes a thing to set up: "a job that runs the tests". */
const CLAUSE = /\b(?:that|which|so|to|for|and|with|because|since|as|if|when|where)\b|[.,;:!?](?:\s|$)/i;

/** Whether the words after `setup` tell the agent anything. */
export function hasHints(text: string): boolean {
  return (text.match(/[\p{L}\p{N}]+/gu) ?? []).some((word) => !IDLE.test(word));
}

/** Whether a comment, from the word `setup` on, has hints and not a thing to set up, as "setup eslint for this repo" has. */
export function readsAsHints(words: string): boolean {
  const [line = ''] = words.replace(NAME_AND_FLAGS, '').split('\n', 1);
  const [mainClause = ''] = line.split(CLAUSE, 1);
  return !hasHints(line) || SET_APART.test(line) || ADVICE.test(line.trim()) || VERB.test(mainClause);
}
