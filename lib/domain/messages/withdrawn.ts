export const EDITED_BEFORE_READ =
  'That command was edited before Lathe read it, so Lathe did nothing. An edit starts nothing: write the command in a new comment.';
