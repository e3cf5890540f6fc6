/**
 * Output that cannot be written fails the command, but does not end it: a crash would leave its Redis
 * running, or a run without its archive.
 */
export function watchOutput(): void {
  let hasLostOutput = false;
  function complain(error: NodeJS.ErrnoException | null): void {
    if (!error || hasLostOutput || hasReaderLeft(error)) return;
    hasLostOutput = true;
    console.error(`lathe: Cannot write the output: ${error.message}`);
  }
  process.stderr.on('error', () => {});
  process.stdout.on('error', complain);
  process.on('exit', () => {
    // The last write's error may not have been emitted yet.
    complain(process.stdout.errored);
    if (hasLostOutput) process.exitCode ||= 1;
  });
}

/** As `head` does, or a terminal that is closed. That is not a failure. */
function hasReaderLeft({ code }: NodeJS.ErrnoException): boolean {
  return code === 'EPIPE' || (code === 'EIO' && process.stdout.isTTY);
}
