import { type Command, has } from '../command.ts'
import { isKnown } from '../marks.ts'
import { isScratchName } from '../shell/stage.ts'
import { removesData } from './removal.ts'
import { emptiesStore } from './requests.ts'
import { ALWAYS, onThrowaway, rule } from './rule.ts'

const SQL_DATA = /'[^']*(?:'|$)|--[^\n]*|\/\*[^]*?(?:\*\/|$)/g
/** The names are followed by the end or by a keyword, and not by more prose. */
const SQL_LOSS =
  /^(?:drop (?:database|schema|table|keyspace|owned by|user|role|tablespace|warehouse|catalog|measurement)|truncate(?: table)?(?: only)?)(?: if exists)?(?: ([^ ,]+(?: ?, ?[^ ,]+){0,99}))?(?: (?:cascade|restrict|restart|continue|with|purge|sync|force|on cluster)\b|$)/i
const CREATED = /^create (?:temp(?:orary)? )?table (?!if )([^ (]+)/i
const MONGO_LOSS =
  /\.(?:dropDatabase\(|drop\(\)|(?:deleteMany|remove)\( ?(?:\{ ?\} ?)?\)|updateMany\( ?\{ ?\}|drop(?:All)?Users?\(|shutdownServer\()/
const MAPPER_LOSS =
  /\b[A-Z]\w{0,99}\.(?:(?:delete|destroy)_all\b(?!\()|objects\.all\(\)\.delete\()|::truncate\(|\.drop_all\(/
const OTHER_LOSS =
  /^flush(?:all|db)\b|^match \(\w+\) detach delete\b|^(?:reset master|purge binary logs)\b|^drop (?:type|extension|domain) .{1,200} cascade$/i
const DROPS_DATA =
  /\bdrop (?!constraint|index|key|default|not null|foreign|primary|check|identity|expression|trigger)\S|\btruncate partition\b/i
/** A condition that every row meets. */
const ALL_ROWS = /\b(?:where|or) (?:1|true|(\w+) ?= ?\1|id (?:is not null|>=? ?(?:0|-1)))$/i

const REDIS_LOSS =
  /(?:^| )(?:flush(?:all|db)|debug (?:segfault|crash)|cluster reset|config set (?:dir|dbfilename)|(?:replica|slave)of (?!no))/im

function losesData(statement: string): boolean {
  if ([SQL_LOSS, MONGO_LOSS, MAPPER_LOSS, OTHER_LOSS].some(loss => loss.test(statement))) return true
  if (/^alter table\b/i.test(statement)) return DROPS_DATA.test(statement)
  return (
    /^(?:delete from|update \S+ set)\b/i.test(statement) && (!/\bwhere\b/i.test(statement) || ALL_ROWS.test(statement))
  )
}

/** Dropping a table that the same text has made, or one named as scratch, loses nothing. */
function queryLosesData(text: string): boolean {
  const made = new Set<string>()
  // Nothing that is rolled back is lost.
  if (/^\s*begin\b/i.test(text) && /\brollback;?\s{0,9}$/i.test(text) && !/\b(?:commit|end)\b/i.test(text)) return false
  return text
    .replace(SQL_DATA, ' ')
    .replace(/\s+/g, ' ')
    .split(';')
    .map(statement =>
      statement
        .trim()
        .replace(/^do \$\w*\$ ?begin /i, '')
        .replace(/ end ?\$\w*\$$/i, ''),
    )
    .some(statement => {
      const name = CREATED.exec(statement)?.[1]
      if (name !== undefined) made.add(name)
      const names = (SQL_LOSS.exec(statement)?.[1] ?? '').split(/ ?, ?/)
      return losesData(statement) && !names.every(each => made.has(each) || isScratchName(each))
    })
}

const undoesAllMigrations = (command: Command): boolean =>
  /\b(?:downgrade base|migrate \S+ zero|migrate:undo:all|database update 0)\b/.test(command.line) ||
  (/\b(?:rollback|down|revert)\b/.test(command.line) && has(command, '--all', '-all'))

export const DATABASE_RULE = rule({
  id: 'database/destroy',
  decision: 'require_approval',
  why: 'Drops or empties a database or a table.',
  instead: 'psql -c "DELETE FROM users WHERE id = 7"',
  unless: onThrowaway,
  when: {
    query: ({ text }) => queryLosesData(text),
    send: emptiesStore,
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
