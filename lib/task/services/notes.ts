import { absentServicesText } from '../../domain/messages/result/services.ts';
import { code, list, paragraphs } from '../../domain/messages/text/markdown.ts';
import type { ServicesReport } from '../../domain/outcome/services.ts';
import { MODEL_KEYS } from '../../domain/policy/variables.ts';
import { isSql, LOOPBACK } from './service.ts';
import type { Services } from './services.ts';

/** For the agent's brief. `report` is redacted. */
export function serviceNotes({ running, env }: Services, report?: ServicesReport): string | undefined {
  const names = Object.keys(env).filter((name) => !MODEL_KEYS.includes(name));
  if (!report && names.length === 0) return undefined;
  const servers = running.map((service, at) => {
    const [{ user, database }] = service.logins;
    const login = isSql(service) ? `, with the user ${code(user)} and the database ${code(database)}` : '';
    return `${service.name} ${report?.started[at]?.version} at ${LOOPBACK}:${service.port}${login}`;
  });
  return paragraphs(
    '## Services and variables',
    servers.length > 0 &&
      paragraphs(
        'These are running, and their clients are on PATH. Do not start your own, and do not use Docker.',
        list(servers),
        'They are new, and keep their data until your turn ends. Verification gets new ones again, ' +
          'so the checks must make the tables and rows that they need.',
      ),
    names.length > 0 && `Your commands and the checks have these variables: ${names.join(', ')}.`,
    absentServicesText(report),
  );
}
