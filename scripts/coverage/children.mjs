import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { mergeProcessCovs } from '@bcoe/v8-coverage';
import { convert } from 'ast-v8-to-istanbul';
import { parseAstAsync } from 'vite';

/**
 * What `record.mjs` saved, in Istanbul's format, by the path of the source.
 * @returns {Promise<Record<string, any>>}
 */
export async function coverageOfChildren() {
  let merged = mergeProcessCovs([]);
  for (const name of readdirSync('coverage/children')) {
    // The last line is empty, or was cut off by a kill.
    const lines = readFileSync(`coverage/children/${name}`, 'utf8').split('\n').slice(0, -1);
    merged = mergeProcessCovs([merged, ...lines.map((line) => JSON.parse(line))]);
  }
  const files = {};
  for (const script of merged.result) {
    const mapped = fileURLToPath(
      script.url.replace('/dist/', '/coverage/mapped/').replace('.measured.', '.'),
    );
    if (script.url.endsWith('/cli/main.js') || mapped.endsWith('.json')) continue;
    const code = readFileSync(mapped, 'utf8');
    const sourceMap = JSON.parse(readFileSync(`${mapped}.map`, 'utf8'));
    const coverage = { ...script, url: `file://${mapped}` };
    Object.assign(files, await convert({ ast: parseAstAsync(code), code, sourceMap, coverage }));
  }
  return files;
}
