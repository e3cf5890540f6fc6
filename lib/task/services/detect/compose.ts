import { posix } from 'node:path';
import { z } from 'zod';
import { isBackingServer, isKnownImage } from './images.ts';
import { envFileReader, interpolate } from './interpolate.ts';
import {
  type Container,
  type Findings,
  MAX_FILES,
  pairsIn,
  readYaml,
  type Source,
  Text,
  TextByName,
  Texts,
  wordsIn,
} from './source.ts';

/** At most two folders down. */
export const COMPOSE_FILE = /^([^/]+\/){0,2}(docker-)?compose([._-][^/]+)?\.ya?ml$/;
export const ENV_FILE = /^([^/]+\/){0,3}([^/]*\.env([.-][^/]+)?|\.envs\/.+)$/;

const BASE = /(^|\/)(docker-)?compose\.ya?ml$/;
const OVERRIDE = /compose\.override\.ya?ml$/;
const named = (words: string): RegExp => new RegExp(`(^|[/._-])(${words})([/._-])`, 'i');
const ELSEWHERE = named(
  'prod(uction)?|deploy(ment)?s?|staging|release|self-?host(ed|ing)?|examples?|samples?|demos?|docs?|fixtures|templates?|bench(marks?)?|e2e|cypress|playwright|vendor|node_modules',
);
const FOR_TESTS = named('tests?|testing|ci');
const FOR_DEVELOPMENT = named('dev|develop(ment)?|local|devcontainer');

const Port = z.union([
  z.string(),
  z.object({ published: Text, target: Text }).transform(({ published, target }) => `${published}:${target}`),
]);
const Volume = z.union([
  z.string(),
  z.object({ source: Text, target: Text }).transform(({ source, target }) => `${source}:${target}`),
]);
const EnvFile = z.union([z.string(), z.object({ path: Text }).transform(({ path }) => path)]);
const ComposeService = z.object({
  image: Text,
  build: z.unknown().optional(),
  container_name: Text,
  hostname: Text,
  profiles: Texts,
  environment: z.union([z.array(z.string()).transform(pairsIn), TextByName]).catch({}),
  env_file: z.union([z.string().transform((path) => [path]), z.array(EnvFile)]).catch([]),
  ports: z.array(Port).catch([]),
  volumes: z.array(Volume).catch([]),
  command: z.union([z.string().transform(wordsIn), Texts]).catch([]),
});
type ComposeService = z.infer<typeof ComposeService>;
type EnvFiles = ReturnType<typeof envFileReader>;
type Services = Record<string, ComposeService>;
const ComposeFile = z.object({ services: z.record(z.string(), ComposeService).catch({}) });

/** The compose files that a developer might start. */
export function composeSources(texts: Map<string, string>): Findings {
  const files = [...texts.keys()]
    .filter((path) => COMPOSE_FILE.test(path) && !ELSEWHERE.test(path))
    .toSorted((a, b) => rankOf(a) - rankOf(b));
  const envFiles = envFileReader(texts);
  const read = new Map(
    files.slice(0, MAX_FILES).map((file) => [file, readYaml(ComposeFile, texts.get(file) ?? '')?.services]),
  );
  const beside = (file: string, pattern: RegExp): Services =>
    read.get(files.find((each) => pattern.test(each) && posix.dirname(each) === posix.dirname(file)) ?? '') ??
    {};

  function servicesOf(file: string): Services {
    const own = read.get(file) ?? {};
    if (BASE.test(file)) return merged(own, beside(file, OVERRIDE));
    // Any other may stand alone, or be laid over the first.
    const isAlone = Object.values(own).every(({ image, build }) => image || build);
    return isAlone ? own : merged(beside(file, BASE), own);
  }

  return {
    sources: [...read.keys()]
      .filter((file) => !OVERRIDE.test(file))
      .flatMap((file) => sourceOf(file, servicesOf(file), envFiles)),
    unread: files.filter((file) => !read.get(file)),
  };
}

/** Those for tests, then those for the host, and last a dev container's. */
function rankOf(file: string): number {
  const purpose = [FOR_TESTS, /^(?!\.devcontainer)/, /./].findIndex((pattern) => pattern.test(file));
  const isLikely = FOR_DEVELOPMENT.test(file) || BASE.test(file);
  return (
    100 * purpose + 10 * Number(!isLikely) + 2 * file.split('/').length - Number(FOR_DEVELOPMENT.test(file))
  );
}

function merged(base: Services, override: Services): Services {
  const both = Object.entries(override).map(([label, top]) => {
    const under = base[label] ?? top;
    const service: ComposeService = {
      ...under,
      image: top.image || under.image,
      build: top.build ?? under.build,
      command: top.command.length > 0 ? top.command : under.command,
      environment: { ...under.environment, ...top.environment },
      env_file: [...under.env_file, ...top.env_file],
      ports: [...top.ports, ...under.ports],
      volumes: [...new Set([...under.volumes, ...top.volumes])],
    };
    return [label, service];
  });
  return { ...base, ...Object.fromEntries(both) };
}

function sourceOf(file: string, services: Services, envFiles: EnvFiles): Source[] {
  const folder = posix.dirname(file);
  const all = Object.entries(services)
    .filter(
      ([, { profiles }]) => profiles.length === 0 || profiles.some((name) => /test|dev|^ci$/.test(name)),
    )
    .map(([label, service]) => ({
      ...containerOf(label, service, folder, envFiles),
      isBuilt: Boolean(service.build),
    }));
  const containers = all.filter(({ image }) => isKnownImage(image) || isBackingServer(image));
  const apps = all.filter((each) => !containers.includes(each) && (each.isBuilt || FOR_TESTS.test(file)));
  // Otherwise it only runs a published image, and no test could reach its servers.
  const isReachable = apps.length > 0 || containers.some(({ ports }) => ports.length > 0);
  if (!(isReachable || FOR_DEVELOPMENT.test(file) || FOR_TESTS.test(file)) || containers.length === 0)
    return [];
  const runsTests = ({ hostNames }: Container): number => Number(/test/.test(hostNames[0] ?? ''));
  const env = apps.toSorted((a, b) => runsTests(b) - runsTests(a)).map((app) => app.env);
  const ofDeveloper = Object.fromEntries(envFiles(posix.join(folder, '.env')));
  return [
    {
      ...{ kind: 'compose', file, containers },
      env: Object.assign(ofDeveloper, ...env.reverse()),
      isForTests: FOR_TESTS.test(file),
    },
  ];
}

function containerOf(label: string, service: ComposeService, folder: string, envFiles: EnvFiles): Container {
  const variables = envFiles(posix.join(folder, '.env'));
  const fill = (text: string): string => interpolate(text, variables);
  const own = Object.entries(service.environment).map(([name, value]) => [name, fill(value || `$${name}`)]);
  const inFiles = service.env_file
    .slice(0, MAX_FILES)
    .flatMap((path) => [...envFiles(posix.join(folder, fill(path)))]);
  return {
    hostNames: [label, service.container_name, service.hostname].map(fill).filter(Boolean),
    // One that is built from the server's image is known only by its label.
    image: service.build && isKnownImage(label) ? label : fill(service.image),
    env: Object.fromEntries([...inFiles, ...own].filter(([, value]) => value)),
    ports: service.ports.map(fill),
    command: service.command.map(fill),
    volumes: service.volumes
      .map(fill)
      .flatMap((volume) => (volume.startsWith('.') ? posix.join(folder, volume) : [])),
  };
}
