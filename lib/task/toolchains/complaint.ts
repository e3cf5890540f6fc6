const MAX_LINES = 4;
const MAX_LINE_CHARACTERS = 300;
const LABEL = /^(npm (error|ERR!)( \d{3}\b)?|(critical|error) +libmamba)/;
/** What npm and micromamba add to every failure. Their advice is for a machine that outlives the command. */
const FILLER = [
  /^(npm (warn|notice)|warning +libmamba|Multiple errors occurred|Subdir .* not loaded|Parsing with libsolv)/i,
  /^(A complete log|Note that you can also|tarball, folder|The requested resource)/,
  /If you run into this error|mamba clean|If you still are having|mamba-org/,
];

/** The lines of an installer's output that say why it failed. None is cut, since the redactor would not know half a secret. */
export function complaintIn(output: string): string[] {
  const lines = output
    .split('\n')
    .map((line) => line.replace(LABEL, '').trim())
    .filter((line) => line && line.length <= MAX_LINE_CHARACTERS && !FILLER.some((each) => each.test(line)));
  return [...new Set(lines)].slice(-MAX_LINES);
}
