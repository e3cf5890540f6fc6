// Loaded first in each `lathe` that a test starts. NODE_V8_COVERAGE would not do: Node passes it on
// into the sandbox, and a process that a test kills would write nothing.
import { appendFileSync } from 'node:fs';
import { Session } from 'node:inspector';

const EVERY_MS = 2000;
const built = new URL('../../dist/', import.meta.url).href;
const file = new URL(`../../coverage/children/${process.pid}.jsonl`, import.meta.url);

const session = new Session();
session.connect();
session.post('Profiler.enable');
session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });

/** @returns {void} */
function save() {
  session.post('Profiler.takePreciseCoverage', (_, { result }) => {
    const line = JSON.stringify({ result: result.filter(({ url }) => url.startsWith(built)) });
    try {
      appendFileSync(file, `${line}\n`);
    } catch {
      // One test limits the size of files, and its process must still end as it would have.
    }
  });
}

setInterval(save, EVERY_MS).unref();
process.on('exit', save);
process.on('SIGXFSZ', () => {});
