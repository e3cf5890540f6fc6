import type { World } from '../world.ts';

export type Json = Record<string, unknown>;

export function identified(kind: string, id: number): { id: number; node_id: string } {
  return { id, node_id: Buffer.from(`${kind}${id}`).toString('base64') };
}

/** `{ a: '/b' }` becomes `{ a_url: '<base>/b' }`. */
export function urls(base: string, paths: Record<string, string>): Json {
  return Object.fromEntries(Object.entries(paths).map(([name, path]) => [`${name}_url`, base + path]));
}

export function accountType(world: World, login: string): string {
  if (login.endsWith('[bot]') || login === 'Copilot') return 'Bot';
  return world.organizations.has(login) ? 'Organization' : 'User';
}

export function userJson(world: World, login: string): Json & { login: string } {
  const id = world.userId(login);
  const url = `${world.apiUrl}/users/${encodeURIComponent(login)}`;
  return {
    ...identified('User', id),
    login,
    type: accountType(world, login),
    site_admin: false,
    gravatar_id: '',
    url,
    ...urls(world.url, { html: `/${encodeURIComponent(login)}`, avatar: `/avatars/u/${id}` }),
    ...urls(url, {
      events: '/events{/privacy}',
      followers: '/followers',
      following: '/following{/other_user}',
      gists: '/gists{/gist_id}',
      organizations: '/orgs',
      received_events: '/received_events',
      repos: '/repos',
      starred: '/starred{/owner}{/repo}',
      subscriptions: '/subscriptions',
    }),
  };
}

export function profileJson(world: World, login: string): Json {
  return {
    ...userJson(world, login),
    ...{ name: null, company: null, blog: '', location: null, email: null, hireable: null, bio: null },
    ...{ followers: 0, following: 0, public_gists: 0 },
    public_repos: world.repositories.filter(({ owner, isPrivate }) => owner === login && !isPrivate).length,
    created_at: world.createdAt,
    updated_at: world.createdAt,
  };
}

export function appJson(world: World): Json {
  const { app } = world;
  return {
    ...identified('Integration', app.id),
    slug: app.slug,
    name: app.name,
    client_id: app.clientId,
    owner: userJson(world, app.owner),
    description: null,
    external_url: app.homepage,
    html_url: `${world.url}/github-apps/${app.slug}`,
    permissions: app.permissions,
    events: app.events,
    created_at: world.createdAt,
    updated_at: world.createdAt,
  };
}

export function installationJson(world: World, account: string, id: number): Json {
  const { app } = world;
  return {
    id,
    account: userJson(world, account),
    app_id: app.id,
    app_slug: app.slug,
    target_id: world.userId(account),
    target_type: accountType(world, account),
    repository_selection: 'all',
    permissions: app.permissions,
    events: app.events,
    html_url: `${world.url}/settings/installations/${id}`,
    ...urls(world.apiUrl, {
      access_tokens: `/app/installations/${id}/access_tokens`,
      repositories: '/installation/repositories',
    }),
    ...{ single_file_name: null, suspended_by: null, suspended_at: world.suspended.get(id) ?? null },
    created_at: world.createdAt,
    updated_at: world.createdAt,
  };
}
