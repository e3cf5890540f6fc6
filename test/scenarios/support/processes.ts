import { readdir, readFile } from 'node:fs/promises';

/** The ids of the processes with exactly this command line. */
export async function processesNamed(commandLine) {
  const ids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const lines = await Promise.all(ids.map((id) => readFile(`/proc/${id}/cmdline`, 'utf8').catch(() => '')));
  return ids.filter((_, index) => lines[index].replaceAll('\0', ' ').trim() === commandLine);
}
