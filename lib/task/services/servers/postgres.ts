import { shellWord } from '../../../domain/messages/text/format.ts';
import { FIND_POSTGRES } from '../../toolchains/programs.ts';
import type { Service } from '../service.ts';
import { passwordsOf, print, type Server } from './server.ts';

const ADMIN = 'postgres';

const SETTINGS = {
  // The data need only outlast the server, and not the machine.
  fsync: 'off',
  full_page_writes: 'off',
  // Tests of replication and two-phase commit need these, and no other test minds.
  wal_level: 'logical',
  max_prepared_transactions: '100',
  timezone: 'UTC',
};

/** As Ubuntu's package does, and so GitHub's runners. A worker without OpenSSL does without. */
const OFFER_TLS = `if openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost \\
    -keyout "$data/server.key" -out "$data/server.crt"
  then chmod 600 "$data/server.key" && echo 'ssl = on' >>"$data/postgresql.conf"
  fi`;

export const postgres: Server = {
  prepare: () => FIND_POSTGRES,
  create({ logins: [{ password }], settings }) {
    const lines = Object.entries({ ...SETTINGS, ...settings }).map(
      ([key, value]) => `${key} = ${text(value)}`,
    );
    // This method takes SCRAM too.
    const auth = `--auth-local=trust --auth-host=${password ? 'md5' : 'trust'}`;
    return `initdb --no-sync --encoding=UTF8 --username=${ADMIN} ${auth} "$data" &&
      ${print(lines)} >>"$data/postgresql.conf" && ${OFFER_TLS}`;
  },
  // After a kill, the old lock could name a process of the new sandbox.
  serve: ({ port }, host) =>
    `rm -f "$data/postmaster.pid"
    exec postgres -D "$data" -h '${host}' -p ${port} -k "$TMPDIR" -c logging_collector=off`,
  fill: (service) => `${print(statementsFor(service))} | ${psql(service, ADMIN)}`,
  seed(service) {
    const [{ user, database }] = service.logins;
    const [name, db] = [user, database].map(shellWord);
    return `export PGHOST="$TMPDIR" PGPORT=${service.port} POSTGRES_USER=${name} POSTGRES_DB=${db}
      case $file in
        *.sql) ${psql(service, user)} -d ${db} -f "$file" ;;
        *.sh) bash "$file" ;;
      esac`;
  },
  stopSignal: 'INT',
};

function psql({ port }: Service, user: string): string {
  return `psql -X -q -v ON_ERROR_STOP=1 -h "$TMPDIR" -p ${port} -U ${shellWord(user)}`;
}

function statementsFor(service: Service): string[] {
  const { logins, extension } = service;
  const [first] = logins;
  const roles = [...passwordsOf(service, ADMIN)].map(([user, own]) => {
    const password = own || first.password;
    const verb = user === ADMIN ? 'ALTER' : 'CREATE';
    return `${verb} ROLE ${name(user)} SUPERUSER CREATEDB CREATEROLE LOGIN PASSWORD ${password ? text(password) : 'NULL'};`;
  });
  const owners = new Map(logins.toReversed().map(({ database, user }) => [database, user]));
  const databases = [...owners]
    .filter(([database]) => !/^(postgres|template[01])$/.test(database))
    .map(([database, user]) => `CREATE DATABASE ${name(database)} OWNER ${name(user)};`);
  // As its image does. That of pgvector leaves it to the project.
  const extensions =
    extension === 'postgis' ? [`\\connect ${name(first.database)}`, 'CREATE EXTENSION postgis;'] : [];
  return [...roles, ...databases, ...extensions];
}

function name(word: string): string {
  return `"${word.replaceAll('"', '""')}"`;
}

function text(value: string): string {
  return `'${value.replaceAll("'", "''")}'`;
}
