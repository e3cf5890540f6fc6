import { found, Refusal } from '../http/exchange.ts';
import { identified, profileJson, userJson } from '../json/accounts.ts';
import { pullJson } from '../json/pulls.ts';
import { repositoryJson, repositoryUrls } from '../json/repositories.ts';
import { isPull, type Repository, type Role } from '../state.ts';
import { authenticateInstallation, type Call, type Reply, type Routes, repositoryOf } from './call.ts';

/** The `permission` field predates two of the roles. */
const legacyPermission: Partial<Record<Role, Role>> = { maintain: 'write', triage: 'read' };

function roleOf(repository: Repository, login: string): Role {
  const role = repository.roles.get(login) ?? 'none';
  return role === 'none' && !repository.isPrivate ? 'read' : role;
}

export const repositoryRoutes = {
  'users/get-by-username'(call: Call): Reply {
    if (call.authorization) authenticateInstallation(call);
    const login = call.param('username');
    if (!call.world.hasAccount(login)) throw new Refusal(404, 'Not Found');
    return { body: profileJson(call.world, login) };
  },

  'repos/get'(call: Call): Reply {
    const repository = repositoryOf(call, 'metadata', 'read');
    return { body: { ...repositoryJson(call.world, repository), network_count: 0, subscribers_count: 0 } };
  },

  'repos/get-collaborator-permission-level'(call: Call): Reply {
    const repository = repositoryOf(call, 'metadata', 'read');
    const login = call.param('username');
    if (!call.world.hasAccount(login)) throw new Refusal(404, `${login} is not a user`);
    const role = roleOf(repository, login);
    const role_name = role === 'none' ? '' : role;
    const user = { ...userJson(call.world, login), role_name };
    return { body: { permission: legacyPermission[role] ?? role, role_name, user } };
  },

  async 'pulls/get'(call: Call): Promise<Reply> {
    const repository = repositoryOf(call, 'pull_requests', 'read');
    const number = Number(call.param('pull_number'));
    const pull = found(repository.issues.filter(isPull).find((each) => each.number === number));
    return { body: await repository.git.exclusively(() => pullJson(call.world, repository, pull)) };
  },

  async 'git/get-ref'(call: Call): Promise<Reply> {
    const repository = repositoryOf(call, 'contents', 'read');
    const ref = `refs/${call.param('ref')}`;
    const sha = found((await repository.git.refs()).get(ref));
    const { api } = repositoryUrls(call.world, repository);
    const body = {
      ref,
      node_id: identified(ref, repository.id).node_id,
      url: `${api}/git/${ref.split('/').map(encodeURIComponent).join('/')}`,
      object: { type: 'commit', sha, url: `${api}/git/commits/${sha}` },
    };
    return { body };
  },
} satisfies Routes;
