import { shellWord } from '../../domain/messages/text/format.ts';
import type { ServiceName } from '../../domain/policy/policy-schema.ts';
import { mysql } from './servers/mysql.ts';
import { postgres } from './servers/postgres.ts';
import { redis } from './servers/redis.ts';
import type { Server } from './servers/server.ts';
import { LOOPBACK, type Service } from './service.ts';

/** In HOME, which lasts from one command to the next and is no part of a patch. */
export const DATA_FOLDER = '.lathe-services';

const SERVERS: Record<ServiceName, Server> = { postgres, mysql, redis };

/** Looks at a server's log, 50 ms apart. */
const MAX_LOOKS = 2400;

/**
 * Each function takes a server's id. A server is known to be ready by its own log, since on the host
 * another could answer at its port. The project's variables for the clients, and a locale that is not installed, must not steer these steps.
 */
const FUNCTIONS = String.raw`
step() {
  data=$HOME/${DATA_FOLDER}/$1
  unset $(env | sed -nE 's/^((PG|MYSQL_|MARIADB_|LC_)[A-Z_]*)=.*/\1/p')
  export LANG=C.UTF-8
  exec </dev/null >>"$data.log" 2>&1
}
launch() {
  mkdir -p "$HOME/${DATA_FOLDER}" && : >"$HOME/${DATA_FOLDER}/$1.log" || exit
  (
    step "$1"
    [ -e "$data.filled" ] || { rm -rf "$data" && "create_$1"; } || exit
    "serve_$1"
  ) &
}
await() (
  step "$1"
  looks=0
  until grep -qiE 'ready (to accept|for) connections' "$data.log"; do
    kill -0 "$2" 2>/dev/null && [ $((looks += 1)) -le ${MAX_LOOKS} ] || exit 1
    sleep 0.05
  done
  [ -e "$data.filled" ] || "fill_$1"
)
seed() (
  id=$1 && shift
  [ -e "$HOME/${DATA_FOLDER}/$id.filled" ] && exit
  for path; do
    for file in "$path" "$path"/*; do
      [ ! -f "$file" ] || (step "$id" && "seed_$id") || complain "$id" "could not run $file"
    done
  done
  : >"$HOME/${DATA_FOLDER}/$id.filled"
)
complain() {
  echo "Lathe: the service $1 $2. The end of its log:"
  tail -n 20 "$HOME/${DATA_FOLDER}/$1.log"
} >&2
`;

/** The script that starts the servers, runs the command once all are ready, and stops them so that their data lasts. */
export function wrapperFor(services: Service[], { isIsolated }: { isIsolated: boolean }): string {
  const host = isIsolated ? '*' : LOOPBACK;
  const all = services.map((service) => ({ service, id: idOf(service, services), ...SERVERS[service.name] }));
  return [
    FUNCTIONS,
    // Of two that set one variable, the first has it.
    ...all.toReversed().flatMap(({ service, prepare }) => prepare?.(service) ?? []),
    ...all.flatMap(({ service, id, create, serve, fill, seed }) => [
      `create_${id}() { ${create(service)}; }`,
      `serve_${id}() { ${serve(service, host)}; }`,
      `fill_${id}() { ${fill?.(service) ?? ':'}; }`,
      `seed_${id}() { ${seed?.(service) ?? ':'}; }`,
    ]),
    // The command decides what a signal to its whole group means.
    'trap : HUP INT TERM',
    `trap '{ ${all.map(({ id, stopSignal }) => `kill -s ${stopSignal} "$pid_${id}"`).join('; ')}; } 2>/dev/null; wait' EXIT`,
    ...all.map(({ id }) => `launch ${id}; pid_${id}=$!`),
    ...all.flatMap(({ service, id }) => [
      `await ${id} "$pid_${id}" || { complain ${id} 'did not start'; exit 1; }`,
      `seed ${id} ${service.seeds.map((path) => shellWord(`./${path}`)).join(' ')}`,
    ]),
    '"$@"',
  ].join('\n');
}

/** Such as `postgres`, and then `postgres2`. */
function idOf(service: Service, all: Service[]): string {
  const number = all.filter(({ name }) => name === service.name).indexOf(service) + 1;
  return number > 1 ? `${service.name}${number}` : service.name;
}
