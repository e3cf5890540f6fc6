import { shellWord } from '../../../domain/messages/text/format.ts';
import type { Service } from '../service.ts';
import { passwordsOf, print, type Server } from './server.ts';

const ADMIN = 'root';

/** MySQL and MariaDB each pass over a `loose` option that only the other knows. */
const OPTIONS = [
  '--no-defaults --datadir="$data" --tmpdir="$TMPDIR" --user="$(id -un)" --skip-log-bin --performance-schema=OFF',
  // The data need only outlast the server, and not the machine.
  '--innodb-flush-method=nosync --innodb-flush-log-at-trx-commit=2 --innodb-doublewrite=0 --innodb-use-native-aio=0',
  '--loose-innodb-redo-log-capacity=32M --loose-mysqlx=OFF --character-set-server=utf8mb4',
].join(' ');

export const mysql: Server = {
  // To its clients, `localhost` means this socket.
  prepare: (service) => `export MYSQL_UNIX_PORT=${socketOf(service)}`,
  create: () => `if mysqld --version | grep -q MariaDB
    then mysql_install_db --no-defaults --datadir="$data" --auth-root-authentication-method=normal --skip-test-db
    else mysqld ${OPTIONS} --initialize-insecure
    fi`,
  serve(service, host) {
    const own = Object.entries(service.settings).map(([key, value]) => shellWord(`--${key}=${value}`));
    const address = `--bind-address='${host}' --port=${service.port} --socket=${socketOf(service)}`;
    return `exec mysqld ${OPTIONS} ${address} --pid-file="$TMPDIR/mysql-${service.port}.pid" ${own.join(' ')}`;
  },
  fill: (service) => `${print(statementsFor(service))} | ${client(service)}`,
  seed(service) {
    const password = shellWord(passwordsOf(service, ADMIN).get(ADMIN) ?? '');
    const database = shellWord(`--database=${service.logins[0].database}`);
    return `case $file in *.sql) MYSQL_PWD=${password} ${client(service)} ${database} <"$file" ;; esac`;
  },
  stopSignal: 'TERM',
};

function socketOf({ port }: Service): string {
  return `"$TMPDIR/mysql${port === 3306 ? '' : `-${port}`}.sock"`;
}

function client(service: Service): string {
  return `mysql --no-defaults --user=${ADMIN} --socket=${socketOf(service)}`;
}

function statementsFor(service: Service): string[] {
  const databases = new Set(service.logins.map(({ database }) => database.replaceAll('`', '``')));
  const users = [...passwordsOf(service, ADMIN)].flatMap(([user, password]) =>
    ['%', 'localhost'].flatMap((host) => {
      const account = `${text(user)}@'${host}'`;
      return [
        `CREATE USER IF NOT EXISTS ${account};`,
        `ALTER USER ${account} IDENTIFIED BY ${text(password)};`,
        `GRANT ALL ON *.* TO ${account} WITH GRANT OPTION;`,
      ];
    }),
  );
  return [
    "SET sql_mode = 'NO_BACKSLASH_ESCAPES';",
    // MariaDB makes these, with no password.
    "DROP USER IF EXISTS root@'127.0.0.1', root@'::1';",
    ...[...databases].map((database) => `CREATE DATABASE IF NOT EXISTS \`${database}\`;`),
    ...users,
  ];
}

function text(value: string): string {
  return `'${value.replaceAll("'", "''")}'`;
}
