import type { AuditRecord } from '../../../lib/infra/store/audit-log.ts';
import type { Redactor } from '../../../lib/util/redact/redactor.ts';
import type { Api, ApiContext } from '../context.ts';
import { routesTagged } from '../route-options.ts';
import { AuditEntry, AuditQuery } from '../schemas/audit.ts';
import { page, pageOf } from '../schemas/common.ts';

const route = routesTagged('Audit');

export function auditRoutes(api: Api, context: ApiContext): void {
  api.get(
    '/api/audit',
    route('viewer', 'The audit log, newest first', {
      description: 'With a filter, a page can be short or empty and still have a `next_cursor`.',
      querystring: AuditQuery,
      responds: pageOf(AuditEntry),
    }),
    async ({ query: { limit, cursor, intent_id: intent, event } }) => {
      const before = cursor ? Number(cursor) : undefined;
      const { records, next } = await context.store.auditLog.search({ limit, before, intent, event });
      return page(
        records.map((record) => entryOf(record, context.redactor)),
        next?.toString(),
      );
    },
  );
}

function entryOf(
  { intent, token, repository, number, ...record }: AuditRecord,
  redactor: Redactor,
): AuditEntry {
  const redacted = (_: string, value: unknown): unknown =>
    typeof value === 'string' ? redactor.redactQuickly(value) : value;
  return {
    ...record,
    actor: redactor.redactQuickly(record.actor),
    token: token ?? null,
    repository: repository ?? null,
    number: number ?? null,
    intent_id: intent ?? null,
    detail: JSON.parse(JSON.stringify(record.detail, redacted)),
  };
}
