import { readdir, readFile, readlink } from 'node:fs/promises';

async function processesWhere(read, holds) {
  const ids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const facts = await Promise.all(ids.map((id) => read(`/proc/${id}`).catch(() => '')));
  return ids.filter((_, index) => holds(facts[index]));
}

/** The ids of the processes with exactly this command line. */
export function processesNamed(commandLine) {
  return processesWhere(
    (path) => readFile(`${path}/cmdline`, 'utf8'),
    (line) => line.replaceAll('\0', ' ').trim() === commandLine,
  );
}

/** The ids of those that work in this folder or under it, even if that is deleted. */
export function processesIn(dir) {
  return processesWhere(
    (path) => readlink(`${path}/cwd`),
    (cwd) => cwd.startsWith(dir),
  );
}
