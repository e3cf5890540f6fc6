const inLathe = (files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`lathe/${path}`, text]));

export const recordIn = async (machine, output) =>
  JSON.parse(await machine.read(`${/^Record +(\S+)/m.exec(output)[1]}/run.json`));

export async function commit(machine, files) {
  await machine.write(inLathe(files));
  await machine.sh('cd lathe; git add .; git commit -qm edit');
}
