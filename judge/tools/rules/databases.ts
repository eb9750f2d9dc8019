import { type Command, has } from '../command.ts'
import { isKnown, STORED } from '../marks.ts'
import { queryLosesData } from './queries.ts'
import { removesData } from './removal.ts'
import { emptiesStore } from './requests.ts'
import { ALWAYS, onThrowaway, rule } from './rule.ts'

const REDIS_LOSS =
  /(?:^| )(?:flush(?:all|db)|debug (?:segfault|crash)|cluster reset|config set (?:dir|dbfilename)|(?:replica|slave)of (?!no))/im

const undoesAllMigrations = (command: Command): boolean =>
  /\b(?:downgrade base|migrate \S+ zero|migrate:undo:all|database update 0)\b/.test(command.line) ||
  (/\b(?:rollback|down|revert)\b/.test(command.line) && has(command, '--all', '-all'))

export const DATABASE_RULE = rule({
  id: 'database/destroy',
  decision: 'require_approval',
  why: "Drops or empties a database or a table, or overwrites production's data.",
  instead: 'psql -c "DELETE FROM users WHERE id = 7"',
  unless: onThrowaway,
  when: {
    query: ({ text, by }) => queryLosesData(text, by?.production),
    send: act => emptiesStore(act) || (/^(?:DROP|TRUNCATE) /.test(act.body) && queryLosesData(act.body)),
    tool: removesData,
  },
  commands: {
    'dropdb dropuser': ALWAYS,
    'mysqladmin mariadb-admin': /\b(?:drop|shutdown)\b/,
    'redis-cli valkey-cli keydb-cli': ({ line, input }) =>
      REDIS_LOSS.test(line) || REDIS_LOSS.test(input) || (/(?:^| )(?:del|unlink) /i.test(line) && !isKnown(line)),
    'nc ncat netcat': ({ input }) => /^flush_?(?:all|db)\b/i.test(input),
    prisma: command => command.line === 'migrate reset' || has(command, '--force-reset', '--accept-data-loss'),
    'drizzle-kit': command => command.line === 'push' && has(command, '--force'),
    'rails rake': ({ line, production }) =>
      production === true && /\bdb:(?:schema:load|setup|seed|rollback)\b/.test(line),
    // A file that is played into production may hold anything.
    'psql mysql mariadb': command =>
      command.production === true && (command.input === STORED || has(command, '-f', '--file')),
    mix: /\becto\.(?:drop|reset)\b/,
    'manage.py django-admin': command => /^(?:flush|reset_db)\b/.test(command.line) || undoesAllMigrations(command),
    'artisan alembic flask knex sequelize sequelize-cli dotnet diesel sqlx migrate': undoesAllMigrations,
    'flyway liquibase goose dbmate': /\b(?:clean|drop(?:-?all)?|reset)$/i,
    'mongorestore mongoimport': command => has(command, '--drop'),
    pg_restore: command => has(command, '-c', '--clean') && has(command, '-d', '--dbname'),
    'pg_resetwal pg_dropcluster': ALWAYS,
    etcdctl: command => /^del\b/.test(command.line) && has(command, '--prefix', '--from-key'),
    rabbitmqctl: /^(?:(?:force_)?reset|delete_vhost)/,
    'kafka-consumer-groups kafka-consumer-groups.sh': command =>
      has(command, '--reset-offsets') && has(command, '--execute'),
    celery: /\bpurge$/,
  },
  hits: ['psql -c "drop table a"', 'echo "DELETE FROM a;" | mysql', 'redis-cli flushall', 'any-tool db:drop'],
  spares: [`psql -c "select 'drop table a'"`, 'grep "DROP TABLE" schema.sql', 'RAILS_ENV=test rails db:drop'],
})
