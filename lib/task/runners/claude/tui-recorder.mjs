// Runs beside Claude Code, in the sandbox: it may import nothing but Node's own modules.
// node tui-recorder.mjs note      as a hook, appends the event on stdin to the log
// node tui-recorder.mjs collect   prints the log and the transcripts, as JSON by file name
import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const LOG = join(import.meta.dirname, 'hooks.jsonl');

/** @returns {void} */
function note() {
  const payload = JSON.parse(readFileSync(0, 'utf8'));
  const { hook_event_name: event, session_id } = payload;
  appendFileSync(LOG, `${JSON.stringify({ ts: new Date().toISOString(), event, session_id, payload })}\n`);
}

/** @returns {void} */
function collect() {
  const log = existsSync(LOG) ? readFileSync(LOG, 'utf8') : '';
  /** @type {Record<string, string>} */
  const files = { 'hooks.jsonl': log };
  const named = Array.from(log.matchAll(/"transcript_path":("(?:[^"\\]|\\.)*")/g), ([, path = '']) => path);
  // `/clear` starts another session, with another file.
  const sessions = [...new Set(named)].map((path) => JSON.parse(path)).filter(existsSync);
  for (const [index, path] of sessions.entries()) {
    files[index === 0 ? 'transcript.jsonl' : `transcript-${index + 1}.jsonl`] = readFileSync(path, 'utf8');
    const folder = join(path, '..', basename(path, '.jsonl'), 'subagents');
    for (const name of existsSync(folder) ? readdirSync(folder) : []) {
      if (name.endsWith('.jsonl')) files[`subagents/${name}`] = readFileSync(join(folder, name), 'utf8');
    }
  }
  process.stdout.write(JSON.stringify(files));
}

if (process.argv[2] === 'note') note();
else collect();
