const SHOWN_TRAILERS = 10;

/** What a commit's message lacks of what was written for it, as plain text. */
export function messageNotes(agentsTrailers: string[], hasOtherSignOffs: boolean): string[] {
  return [
    agentsTrailers.length > 0 &&
      `Left out of the commit message, since an agent may not write them: ${agentsTrailers.slice(0, SHOWN_TRAILERS).join(', ')}.`,
    hasOtherSignOffs &&
      'A Signed-off-by in the request was left out of the commit. It must stand on a line of its own, and have ' +
        "the requester's own name, login or address, as GitHub or git knows it.",
  ].filter((note) => note !== false);
}
