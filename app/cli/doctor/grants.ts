import type { AppFacts, Grants, InstallationFacts } from '../../../lib/infra/github/inspect.ts';
import type { Manifest } from '../../../lib/infra/github/manifest.ts';
import { type Finding, failed, ok, warning } from './finding.ts';

const LEVELS = ['read', 'write', 'admin'];
/** With it, a maintainer can approve a patch to a workflow instead of applying it by hand. */
const OPTIONAL = { workflows: 'write' };
/** Without these a run lacks some of its context, says so, and goes on. */
const DISPENSABLE = ['statuses: read'];

export function judgeGrants(app: Grants, manifest: Manifest, settingsUrl: string): Finding[] {
  const missing = missingFrom(app, manifest);
  const spare = beyond(app.permissions, { ...manifest.default_permissions, ...OPTIONAL });
  const page = `${settingsUrl}/permissions`;
  const findings: Finding[] = [];
  if (missing.length > 0) {
    findings.push(
      verdictOn(missing)(
        `The App lacks ${missing.join(', ')}.`,
        `Add them at ${page}, then accept the change on each installation.`,
      ),
    );
  }
  if (spare.length > 0) {
    findings.push(
      warning(`The App has more than Lathe needs: ${spare.join(', ')}.`, `Take them away at ${page}`),
    );
  }
  return findings.length > 0 ? findings : [ok('The permissions and events match app.yml.')];
}

export function judgeInstallations(
  installations: InstallationFacts[],
  app: AppFacts,
  manifest: Manifest,
): Finding[] {
  if (installations.length === 0) {
    return [failed('The App is not installed anywhere.', `Install it at ${app.html_url}/installations/new`)];
  }
  const notOffered = missingFrom(app, manifest);
  return installations.map((installation) => {
    const { account, html_url, suspended_at } = installation;
    const owner = account?.login ?? account?.slug ?? 'a deleted account';
    if (suspended_at) return failed(`Suspended on ${owner}.`, `Unsuspend it at ${html_url}`);
    const pending = missingFrom(installation, manifest).filter((grant) => !notOffered.includes(grant));
    if (pending.length === 0) return ok(`Installed on ${owner}.`);
    return verdictOn(pending)(
      `${owner} has not accepted ${pending.join(', ')}.`,
      `An owner can accept them at ${html_url}`,
    );
  });
}

function verdictOn(missing: string[]): typeof failed {
  return missing.every((grant) => DISPENSABLE.includes(grant)) ? warning : failed;
}

function missingFrom({ permissions, events }: Grants, manifest: Manifest): string[] {
  const missingEvents = manifest.default_events.filter((event) => !events.includes(event));
  return [
    ...beyond(manifest.default_permissions, permissions),
    ...missingEvents.map((event) => `the ${event} event`),
  ];
}

function beyond(permissions: Grants['permissions'], limit: Grants['permissions']): string[] {
  return Object.entries(permissions)
    .filter(([name, level]) => LEVELS.indexOf(level) > LEVELS.indexOf(limit[name] ?? 'none'))
    .map(([name, level]) => `${name}: ${level}`);
}
