/** These say no more than the command: "setup this repo please", "setup Lathe for our project". */
const IDLE =
  /^(?:please|pls|thanks|now|again|here|it|for|the|this|our|my|lathe|yourself|verification|repo|repository|project)$/i;
/** "use Node 22", "see ci.yml", "with Postgres" */
const ADVICE =
  /^(?:please )?(?:use|using|with|without|from|see|look|read|follow|run|try|install|start|skip|ignore|leave|keep|add|include|drop|only|also|but|do|don['’]t)\b/i;
/** "the tests need Postgres" */
const VERB =
  /\b(?:is|are|has|have|needs?|requires?|uses?|runs?|lives?|takes?|fails?|expects?|must|should)\b/i;
/** What follows these describes a thing to set up: "a job that runs the tests". */
const CLAUSE = /\b(?:that|which|so|to|for|and|with|because|since|as|if|when|where)\b|[.,;:!?](?:\s|$)/i;

/** Whether the words after `setup` tell the agent anything. */
export function hasHints(text: string): boolean {
  return (text.match(/[\p{L}\p{N}]+/gu) ?? []).some((word) => !IDLE.test(word));
}

/** Whether the rest of the command's line is hints, and not a thing to set up, as in "setup eslint for this repo". */
export function readsAsHints(line: string): boolean {
  const [mainClause = ''] = line.split(CLAUSE, 1);
  return (
    !hasHints(line) ||
    /^\s*(?:[:：]|\p{Pd}+\s)/u.test(line) ||
    ADVICE.test(line.trim()) ||
    VERB.test(mainClause)
  );
}
