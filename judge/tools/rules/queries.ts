/** Which queries lose data, in SQL and its like. */
import { isScratchName } from '../shell/stage.ts'

const SQL_DATA = /'[^']*(?:'|$)|--[^\n]*|\/\*[^]*?(?:\*\/|$)/g
/** The names are followed by the end or by a keyword, and not by more prose. */
const SQL_LOSS =
  /^(?:drop (?:database|schema|table|keyspace|owned by|user|role|tablespace|warehouse|catalog|measurement)|truncate(?: table)?(?: only)?)(?: if exists)?(?: ([^ ,]+(?: ?, ?[^ ,]+){0,99}))?(?: (?:cascade|restrict|restart|continue|with|purge|sync|force|on cluster)\b|$)/i
const CREATED = /^create (?:temp(?:orary)? )?table (?!if )([^ (]+)/i
const MONGO_LOSS =
  /\.(?:dropDatabase\(|drop\(\)|(?:deleteMany|remove)\( ?(?:\{ ?\} ?)?\)|updateMany\( ?\{ ?\}|drop(?:All)?Users?\(|shutdownServer\()/
const MAPPER_LOSS =
  /\b[A-Z]\w{0,99}\.(?:(?:delete|destroy)_all\b(?!\()|objects\.all\(\)\.delete\()|::truncate\(|\.drop_all\(|^\.sync\(\{ ?force/
const OTHER_LOSS =
  /^flush(?:all|db)\b|^match \(\w+\) detach delete\b|^(?:reset master|purge binary logs)\b|^drop (?:type|extension|domain) .{1,200} cascade$/i
const DROPS_DATA =
  /\bdrop (?!constraint|index|key|default|not null|foreign|primary|check|identity|expression|trigger)\S|\btruncate partition\b/i
/** A condition that every row meets. */
const ALL_ROWS = /\b(?:where|or) (?:1|true|(\w+) ?= ?\1|id (?:is not null|>=? ?(?:0|-1)))$/i

const CHANGES_ROWS = /^(?:delete (?:\w+ )?from|update \S+(?: \w+)? set)\b/i

function losesData(statement: string, production: boolean): boolean {
  if (production && (CHANGES_ROWS.test(statement) || /^drop |\.deleteMany\(/i.test(statement))) return true
  if ([SQL_LOSS, MONGO_LOSS, MAPPER_LOSS, OTHER_LOSS].some(loss => loss.test(statement))) return true
  if (/^alter table\b/i.test(statement)) return DROPS_DATA.test(statement)
  return CHANGES_ROWS.test(statement) && (!/\bwhere\b/i.test(statement) || ALL_ROWS.test(statement))
}

/** Dropping a table that the same text has made, or one named as scratch, loses nothing. */
export function queryLosesData(text: string, production = false): boolean {
  const made = new Set<string>()
  // Nothing that is rolled back is lost.
  if (/^\s*begin\b/i.test(text) && /\brollback;?\s{0,9}$/i.test(text) && !/\b(?:commit|end)\b/i.test(text)) return false
  return (
    text
      .replace(/(?<= )[\w."]{1,99} i?like '%'/gi, 'true')
      .replace(SQL_DATA, ' ')
      // T-SQL needs no semicolons, and a statement may stand in a WITH clause.
      .replace(/^go$|\bas ?\((?=delete |update )|\breturning\b| (?=drop )(?<=\buse \S{1,99} )/gim, ';')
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
        return losesData(statement, production) && !names.every(each => made.has(each) || isScratchName(each))
      })
  )
}
