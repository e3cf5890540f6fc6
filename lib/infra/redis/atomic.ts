import type { Redis } from 'ioredis';

export type RedisCommand = (string | number)[];

export interface Guard {
  read: RedisCommand;
  /** Undefined for a value that must not exist. */
  is: string | undefined;
}

const SCRIPT = `
local plan = cjson.decode(ARGV[1])
for index, guard in ipairs(plan.guards) do
  if tostring(redis.call(unpack(guard.read)) or '') ~= guard.is then return {index} end
end
local reply
for _, command in ipairs(plan.commands) do reply = redis.call(unpack(command)) end
return {0, reply}`;

/** Compare-and-set: runs all the commands if every guard holds, or none. Gives the guard that did not. */
export async function writeIf(
  redis: Redis,
  guards: Guard[],
  commands: RedisCommand[],
): Promise<Guard | undefined> {
  return (await attemptWrite(redis, guards, commands)).failed;
}

/** As `writeIf`, with Redis's reply to the last command. */
export async function attemptWrite(
  redis: Redis,
  guards: Guard[],
  commands: RedisCommand[],
): Promise<{ failed?: Guard; lastReply?: unknown }> {
  const plan = {
    guards: guards.map(({ read, is }) => ({ read: read.map(String), is: is ?? '' })),
    commands: commands.map((command) => command.map(String)),
  };
  const [position, lastReply] = (await redis.eval(SCRIPT, 0, JSON.stringify(plan))) as [number, unknown];
  return { failed: guards[position - 1], lastReply };
}
