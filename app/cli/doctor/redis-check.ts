import { inspectRedis, type RedisFacts } from '../../../lib/infra/redis/inspect.ts';
import { privateRedisSocket } from '../../../lib/infra/redis/private-redis-folder.ts';
import { findProgram } from '../../../lib/util/find-program.ts';
import { isListening } from '../../../lib/util/processes.ts';
import type { Settings } from '../../../lib/util/settings/settings.ts';
import { type Finding, failed, messageOf, ok, warning } from './finding.ts';

export function checkRedis(settings: Settings): Promise<Finding[]> {
  return settings.redisUrl ? checkShared(settings.redisUrl) : checkPrivate(settings);
}

async function checkShared(url: string): Promise<Finding[]> {
  const name = `Redis at ${new URL(url).host}`;
  try {
    return judge(name, await inspectRedis(url));
  } catch (error) {
    const fix = 'Start it, or correct the address and password in REDIS_URL.';
    return [failed(`${name} cannot be used: ${messageOf(error)}`, fix)];
  }
}

async function checkPrivate({ dataDir, searchPath }: Settings): Promise<Finding[]> {
  if (!(await findProgram('redis-server', searchPath))) {
    const line = process.platform === 'darwin' ? 'brew install redis' : 'sudo apt-get install redis-server';
    return [failed('redis-server is not on PATH.', `Install it (\`${line}\`), or set REDIS_URL.`)];
  }
  const socket = privateRedisSocket(dataDir);
  if (!(await isListening(socket))) {
    return [ok('redis-server is installed. The private Redis is not running; `lathe serve` starts it.')];
  }
  try {
    return judge('The private Redis', await inspectRedis(socket));
  } catch (error) {
    const fix = `Run this as the user that runs Lathe, or see redis/redis.log in ${dataDir}`;
    return [failed(`The private Redis cannot be used: ${messageOf(error)}`, fix)];
  }
}

function judge(name: string, { version, evictionPolicy, isAppendOnly, deadLetters }: RedisFacts): Finding[] {
  const findings: Finding[] = [];
  if (evictionPolicy !== 'noeviction') {
    const found = `${name} may drop jobs when it is full: its maxmemory-policy is ${evictionPolicy ?? 'hidden'}.`;
    findings.push((evictionPolicy ? failed : warning)(found, 'Set `maxmemory-policy noeviction`.'));
  }
  if (!isAppendOnly) {
    const found = `${name} keeps no append-only file, so a crash can lose approvals and finished work.`;
    findings.push(warning(found, 'Set `appendonly yes` and `appendfsync always`.'));
  }
  if (deadLetters > 0) {
    const found = `${name} has jobs that could not be parsed: ${deadLetters} in the dead-letter list.`;
    findings.push(warning(found, 'See them with `GET /api/dead-letters`, and put back or drop each.'));
  }
  return findings.length > 0
    ? findings
    : [ok(`${name} is running (${version}, noeviction, append-only file).`)];
}
