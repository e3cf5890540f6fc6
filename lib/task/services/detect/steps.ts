import { isKnownImage } from './images.ts';
import { type Container, pairsIn, wordsIn } from './source.ts';

const SERVER = '(postgres|mysql|mariadb|redis)';
/** GitHub's runners have these installed, and stopped. */
const INSTALLED = new RegExp(
  String.raw`\b(?:systemctl (?:re)?start ${SERVER}|service ${SERVER}\S* (?:re)?start)`,
  'g',
);
/** apt starts what it installs. */
const PACKAGE = /(?<= )(?:(redis|mysql|mariadb)-server|(postgres)ql)(?!\S)/g;
const ACTION = new RegExp(`^[^@]*(?:setup-${SERVER}|${SERVER}(?:ql)?(?:-github)?-action)`, 'i');

const NOTHING = { hostNames: [], env: {}, ports: [], command: [], volumes: [] };

/** The servers that a step's script starts. */
export function startedByScript(script: string): Container[] {
  const lines = script.replaceAll('\\\n', ' ').split('\n');
  const installs = lines.filter((line) => /\bapt(-get)? /.test(line) && line.includes(' install '));
  const named = [...script.matchAll(INSTALLED), ...installs.join('\n').matchAll(PACKAGE)];
  const installed = named.map(([, one, other]) => one ?? other ?? '');
  return [
    ...installed.map((image) => ({ ...NOTHING, image, env: { MYSQL_ROOT_PASSWORD: 'root' } })),
    ...lines.flatMap((line) => dockerRun(wordsIn(/\bdocker run .*/.exec(line)?.[0] ?? ''))),
  ];
}

function dockerRun(words: string[]): Container[] {
  const valuesOf = (flag: RegExp): string[] =>
    words.flatMap(
      (word, at) =>
        flag
          .exec(word)
          ?.slice(1)
          .map((value) => value ?? words[at + 1] ?? '') ?? [],
    );
  const at = words.findIndex(
    (word, index) =>
      isKnownImage(word) && !/^--(name|network|hostname)$|^-[hev]$/.test(words[index - 1] ?? ''),
  );
  const image = words[at];
  // Without -d it is a client, such as psql.
  if (!image || !words.some((word) => /^(-[it]*d[it]*|--detach)$/.test(word))) return [];
  const env = pairsIn(valuesOf(/^(?:-e|--env)(?:=(.*))?$/));
  const ports = valuesOf(/^(?:-p|--publish)(?:=(.*))?$/);
  return [{ ...NOTHING, image, env, ports, command: words.slice(at + 1) }];
}

/** The server that an action such as `ankane/setup-postgres` starts. Their inputs have much the same names. */
export function startedByAction(uses: string, inputs: Record<string, string>): Container[] {
  const name = ACTION.exec(uses)?.slice(1).find(Boolean)?.toLowerCase();
  if (!name) return [];
  const input = (key: RegExp): string => Object.entries(inputs).find(([each]) => key.test(each))?.[1] ?? '';
  const prefix = name.toUpperCase();
  const env = {
    [`${prefix}_USER`]: input(/user(name)?$/),
    [`${prefix}_PASSWORD`]: input(/(?<!root.)password$/),
    [`${prefix}_ROOT_PASSWORD`]: input(/root.password$/),
    [`${prefix}_DATABASE`]: input(/(database|db)$/),
  };
  const port = input(/^(?!container).*port$/);
  return [{ ...NOTHING, image: `${name}:${input(/version$/)}`, env, ports: port ? [`${port}:`] : [] }];
}

/** The server in the name of another repository's workflow, as in `acme/ci/.github/workflows/test-pg.yml@main`. */
export function startedByWorkflow(uses: string): Container[] {
  const words = /\/([^/]+)\.ya?ml@/.exec(uses)?.[1]?.toLowerCase().split(/[-_.]/) ?? [];
  return words
    .map((word) => (word === 'pg' ? 'postgres' : word))
    .filter(isKnownImage)
    .map((image) => ({ ...NOTHING, image }));
}
