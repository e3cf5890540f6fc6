import type { Lack, MissingContent } from '../../domain/outcome/missing-content.ts';
import type { ContentCache } from '../../infra/content/cache.ts';
import { unpublishedKey } from '../../infra/content/stored.ts';
import { overflow } from '../../infra/git/patch-part.ts';
import { pathText } from '../../infra/git/paths.ts';
import type { Provided, Version } from './content.ts';
import type { Fetcher, Patience } from './fetcher.ts';

type Pointer = Version['pointers'][number];

interface Supply {
  fetcher: Fetcher;
  patience: Patience;
  /** Has the objects of an agent's work. */
  unpublished: ContentCache;
  maxBytes: number;
}

/** Adds to each repository the objects that fit and can be had, and names the files that stay pointers. */
export async function addLfsObjects(repositories: Provided[], supply: Supply): Promise<MissingContent[]> {
  const [root] = repositories;
  // Whatever the limit, since the next turn would otherwise lose the edit.
  for (const { object } of root?.pointers ?? []) {
    const file = await supply.unpublished.find(unpublishedKey(object.oid));
    if (file) root?.objects.set(object.oid, file);
  }
  const fitting = fittingIn(repositories, supply.maxBytes);
  const missing: MissingContent[] = [];
  for (const repository of repositories) {
    const { objects, prefix, onBase } = repository;
    const pointers = [...repository.pointers, ...(onBase?.pointers ?? [])].filter((each) =>
      fitting.has(each),
    );
    const wanted = new Map(pointers.map(({ object }) => [object.oid, object]));
    const results = await supply.fetcher.objects(repository, [...wanted.values()], supply.patience);
    for (const [oid, result] of results) if (typeof result === 'string') objects.set(oid, result);
    for (const { path, object } of lackedBy(repository, repository)) {
      const result = results.get(object.oid);
      const lack: Lack = typeof result === 'object' ? result : { because: 'too-large' };
      missing.push({ path: prefix + pathText(path), kind: 'lfs', ...lack });
    }
  }
  return missing;
}

/** The smallest first, and the base's after the checkout's own. */
function fittingIn(repositories: Provided[], maxBytes: number): Set<Pointer> {
  const within = (pointers: Pointer[], room: number): Pointer[] => {
    const tooLarge = overflow(pointers, ({ object }) => object.size, room);
    return pointers.filter((each) => !tooLarge.has(each));
  };
  const own = within(
    repositories.flatMap((each) => lackedBy(each, each)),
    maxBytes,
  );
  const oids = new Set(own.map(({ object }) => object.oid));
  const ofBase = repositories
    .flatMap((each) => lackedBy(each, each.onBase))
    .filter(({ object }) => !oids.has(object.oid));
  const room = own.reduce((left, { object }) => left - object.size, maxBytes);
  return new Set([...own, ...within(ofBase, room)]);
}

function lackedBy({ hides, objects }: Provided, version: Version | undefined): Pointer[] {
  return version?.pointers.filter((pointer) => !hides(pointer) && !objects.has(pointer.object.oid)) ?? [];
}
