import type { Lack, MissingContent } from '../../domain/outcome/missing-content.ts';
import type { ContentCache } from '../../infra/content/cache.ts';
import type { LfsObject } from '../../infra/content/pointer.ts';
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

/** Adds to each repository the objects that fit: the smallest first, and the base's after the checkout's own. */
export async function addLfsObjects(repositories: Provided[], supply: Supply): Promise<MissingContent[]> {
  const shown = (repository: Provided, version: Version | undefined): Pointer[] =>
    version?.pointers.filter((pointer) => !repository.hides(pointer)) ?? [];
  const [root] = repositories;
  // Whatever the limit, since the next turn would otherwise lose the edit.
  for (const { object } of root?.pointers ?? []) {
    const file = await supply.unpublished.find(unpublishedKey(object.oid));
    if (file) root?.objects.set(object.oid, file);
  }

  const own = repositories.flatMap((each) =>
    shown(each, each).filter(({ object }) => !each.objects.has(object.oid)),
  );
  const oids = new Set(own.map(({ object }) => object.oid));
  const ofBase = repositories
    .flatMap((each) => shown(each, each.onBase))
    .filter(({ object }) => !oids.has(object.oid));
  const sizeOf = ({ object }: Pointer): number => object.size;
  const tooLarge = overflow(own, sizeOf, supply.maxBytes);
  const room = own.reduce((left, each) => (tooLarge.has(each) ? left : left - sizeOf(each)), supply.maxBytes);
  const noRoom = overflow(ofBase, sizeOf, room);
  const fitting = new Set([
    ...own.filter((each) => !tooLarge.has(each)),
    ...ofBase.filter((each) => !noRoom.has(each)),
  ]);

  const missing: MissingContent[] = [];
  for (const repository of repositories) {
    const pointers = [...repository.pointers, ...(repository.onBase?.pointers ?? [])];
    const wanted = new Map<string, LfsObject>(
      pointers.filter((each) => fitting.has(each)).map(({ object }) => [object.oid, object]),
    );
    const lacks = new Map<string, Lack>();
    for (const [oid, result] of await supply.fetcher.objects(
      repository,
      [...wanted.values()],
      supply.patience,
    )) {
      if (typeof result === 'string') repository.objects.set(oid, result);
      else lacks.set(oid, result);
    }
    for (const pointer of shown(repository, repository)) {
      const lack = tooLarge.has(pointer) ? { because: 'too-large' as const } : lacks.get(pointer.object.oid);
      if (lack) missing.push({ path: repository.prefix + pathText(pointer.path), kind: 'lfs', ...lack });
    }
  }
  return missing;
}
