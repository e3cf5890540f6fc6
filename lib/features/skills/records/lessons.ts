import { z } from 'zod';
import { MAX_EPISODES, Trace } from '../../../domain/outcome/episode.ts';
import { mergeUses, NO_COUNTS, SkillUse } from '../../../domain/outcome/skill-use.ts';
import { type RedisCommand, writeIf } from '../../../infra/redis/atomic.ts';
import { KEYS, RETENTION_SECONDS } from '../../../infra/redis/keys.ts';
import { parseStored, Records } from '../../../infra/redis/records.ts';

const COUNTS = ['offered', 'loads', 'views'] as const;

/** What a reflector is given of one run. */
const Lesson = z.object({
  trace: Trace,
  answers: z.array(z.object({ question: z.string(), answer: z.string() })).optional(),
});
type Lesson = z.infer<typeof Lesson>;

interface FinishedRun {
  id: string;
  repositoryId: number;
  turns: number;
  lesson?: Lesson;
  /** Its use of the skills in a global layer, and the repository that has those. */
  pooled?: { homeId: number; uses: SkillUse[] };
}

/** What waits to be learned from, and how much has happened since Lathe last looked. */
export class Lessons extends Records {
  /** Counts a run once, however often it is noted. */
  async note({ id, repositoryId, turns, lesson, pooled }: FinishedRun): Promise<void> {
    const [seen, tally, unread] = [
      KEYS.seen(`lesson:${id}`),
      KEYS.lessons(repositoryId),
      KEYS.unread(repositoryId),
    ];
    const learnable: RedisCommand[] = lesson
      ? [
          ['SET', KEYS.trace(id), JSON.stringify(lesson), 'EX', RETENTION_SECONDS.trace],
          ['HINCRBY', tally, 'calls', lesson.trace.toolCalls],
          ['RPUSH', unread, id],
          ['LTRIM', unread, -MAX_EPISODES, -1],
        ]
      : [];
    const shared = pooled?.uses.flatMap((use) =>
      COUNTS.map((count) => [
        'HINCRBY',
        KEYS.pooledUse(pooled.homeId),
        `${count} ${use.life} ${use.name}`,
        use[count],
      ]),
    );
    await writeIf(
      this.redis,
      [{ read: ['GET', seen], is: undefined }],
      [
        ['SET', seen, 1, 'EX', RETENTION_SECONDS.seen],
        ['HINCRBY', tally, 'requests', turns],
        ...learnable,
        ...(shared ?? []),
      ],
    );
  }

  async of(runId: string): Promise<Lesson | undefined> {
    return parseStored(Lesson, await this.redis.get(KEYS.trace(runId)));
  }

  /** Tool calls and runs since the last reflection, and requests since the last consolidation. */
  async backlog(repositoryId: number): Promise<{ calls: number; requests: number; runs: string[] }> {
    const [calls, requests] = await this.redis.hmget(KEYS.lessons(repositoryId), 'calls', 'requests');
    return {
      calls: Number(calls),
      requests: Number(requests),
      runs: await this.redis.lrange(KEYS.unread(repositoryId), 0, -1),
    };
  }

  /** To be written with the Intent that takes that part of the backlog. */
  commandsToClear(repositoryId: number, command: 'learn' | 'curate'): RedisCommand[] {
    const tally = KEYS.lessons(repositoryId);
    return command === 'curate'
      ? [['HDEL', tally, 'requests']]
      : [
          ['HDEL', tally, 'calls'],
          ['DEL', KEYS.unread(repositoryId)],
        ];
  }

  async pooledUses(homeId: number): Promise<SkillUse[]> {
    const fields = Object.entries(await this.redis.hgetall(KEYS.pooledUse(homeId)));
    const uses = fields.map(([field, amount]) => {
      const [count = '', life, ...name] = field.split(' ');
      return SkillUse.parse({
        ...NO_COUNTS,
        [count]: Number(amount),
        life: Number(life),
        name: name.join(' '),
        layer: 'global',
      });
    });
    return mergeUses(uses);
  }
}
