import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import type { ParseContext } from './dead-letters.ts';
import type { JobGroups } from './job-groups.ts';

/** What the queue needs of the process that does its jobs. */
export interface QueueContext extends ParseContext {
  redis: Redis;
  jobGroups: JobGroups;
  leaseMs: number;
  stopping: AbortSignal;
  /** Such an error uses up no attempt, and the job is tried again at once. */
  isInterruption(error: unknown): boolean;
  /** The wait after a failed attempt. Undefined to give the job up. */
  retryDelayMs(error: unknown, attempt: number): number | undefined;
  redact(text: string): Promise<string>;
  logFor(job: object | undefined): Promise<Logger>;
}
