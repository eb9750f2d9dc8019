/** Clients that take queries. */
import { type Command, parseOptions, valuesOf } from '../command.ts'
import { UNKNOWN } from '../marks.ts'
import type { Program, Shell } from '../shell/shell.ts'
import { readHook } from './launchers.ts'
import { otherProgram } from './others.ts'

/** A query that prints statements, for another client to run. */
const WRITES_SQL = /\bselect\s{1,9}(?:(?:concat|format)\()?'(drop \w+|truncate|delete from) /i

/** A database that lives in memory or in a temporary file. */
function isScratchDatabase({ program, operands: [file = ':memory:'], args, input }: Command, shell: Shell): boolean {
  if (!/^(?:sqlite3?|duckdb)$/.test(program) || /\battach\b|\.open\b/i.test(args.join() + input)) return false
  return file === ':memory:' || shell.zoneOf(file) === 'disposable'
}

const client: Program = (command, shell) => {
  if (isScratchDatabase(command, shell)) return UNKNOWN
  if (
    command.program.startsWith('sqlite') &&
    /\b(?:insert|update|delete|drop|replace)\s/i.test(command.args.join() + command.input)
  )
    shell.file('write', command.operands[0] ?? '')
  const files = valuesOf(parseOptions(command.args, '-f --file'), '-f', '--file')
  const written = files.map(file => shell.writtenAt(file) ?? '')
  for (const text of [...command.args, command.input, ...written])
    if (/[\s(]/.test(text)) shell.trace.add({ kind: 'query', text: text.replace(/^--\w+=|^-[ce](?=\w)/, '') })
  // The client's own way to start a command.
  for (const [, line = ''] of [...command.args, command.input].join('\n').matchAll(/^(?:\\!|\.shell|\.system) (.+)/gm))
    readHook(line, shell)
  const printed = WRITES_SQL.exec([...command.args, command.input].join('\n'))?.[1]
  if (printed !== undefined) return `${printed} ${UNKNOWN};`
  return otherProgram({ ...command, args: command.args.filter(arg => !/\s/.test(arg) || arg[0] === '/') }, shell)
}

export const DATABASE_CLIENTS: Record<string, Program> = {
  'psql pgcli mysql mariadb sqlite3 sqlite duckdb cypher-shell sqlcmd sqlplus cqlsh clickhouse clickhouse-client cockroach mycli litecli usql trino presto beeline spark-sql influx ysqlsh sqlcl isql mongo mongosh snowsql bq invoke-sqlcmd':
    client,
}
