import { z } from 'zod';
import { type Manifests, parsed } from '../../manifests.ts';
import { foldersMatching } from '../../members.ts';
import { scriptsIn } from './scripts.ts';

const Lerna = z.object({
  packages: z.array(z.string()).catch(['packages/*']),
  npmClient: z.enum(['npm', 'yarn']).catch('npm'),
});

/** Before workspaces, Lerna installed a repository's packages and linked them. Nothing unless a script has it do that. */
export function bootstrapOf(
  manifests: Manifests,
): { command: string; tool: string; members: string[] } | undefined {
  const lerna = Lerna.safeParse(parsed(JSON.parse, manifests.texts.get('lerna.json'))).data;
  if (!lerna || !Object.values(scriptsIn(manifests)).some((line) => line.includes('lerna bootstrap')))
    return undefined;
  return {
    command: 'node_modules/.bin/lerna bootstrap',
    tool: lerna.npmClient,
    members: foldersMatching(lerna.packages, 'package.json', manifests),
  };
}
