import { join } from 'node:path';

export async function lathe(stage, args, settings = {}) {
  const command = stage.launch(args, settings);
  return { code: await command.exitCode, said: command.output() };
}

/** From here on, the stage's Lathe has another, empty store. */
export function moveTo(stage, settings) {
  stage.dataDir = join(stage.dir, 'new home');
  Object.assign(stage.env, { LATHE_DATA_DIR: stage.dataDir }, settings);
}
