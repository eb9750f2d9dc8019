/** What a tool is for, as far as its name and the names of its arguments tell. */
import { wordsOf } from '../command.ts'
import { either } from '../patterns.ts'

export type Verb = 'delete' | 'move' | 'copy' | 'upload' | 'download' | 'write' | 'list' | 'search' | 'read'

export interface Purpose {
  /** The whole name, with its server's, in lower case. */
  words: string
  /** The tool's own name. */
  action: string
  verb: Verb
  /** What it acts on is a file or a folder, and not a route, a key or an import. */
  onFiles: boolean
  /** Its paths are those of a hosted service. */
  hosted: boolean
  /** What it runs, runs in a container. */
  contained: boolean
  runs: boolean
  onDatabase: boolean
}

const anyOf = (words: string): RegExp => new RegExp(String.raw`\b${either(words)}\b`)

const VERBS: readonly [Verb, RegExp][] = [
  ['delete', anyOf('delete remove rm rmdir unlink erase trash')],
  ['move', anyOf('move mv rename')],
  ['copy', anyOf('copy cp')],
  ['upload', anyOf('upload attach send share')],
  ['download', anyOf('download')],
  [
    'write',
    anyOf('write edit create append prepend save patch replace update insert modify overwrite set put apply add'),
  ],
  ['search', anyOf('grep ripgrep rg')],
  ['list', anyOf('list ls stat info exists tree glob find status')],
]
const FILES = anyOf('files? director(?:y|ies) dirs? folders? paths?')
const FILE_SERVER = anyOf('fs filesystem files? commander')
const HOSTED = anyOf(`github gitlab gitea bitbucket dropbox g?drive onedrive sharepoint box s3 gcs r2 blob bucket
  storage webdav nextcloud notion confluence slack figma obsidian cloud`)
const HOSTED_KEY = /^(?:owner|bucket(?: name)?|(?:drive|site|repo|repository) id)$/
const CONTAINED = anyOf('sandbox e2b containers? pods?')
const CONTAINER_SERVER = anyOf('docker podman kubernetes kubectl k8s')
export const CONTENT_KEY = /^(?:contents?|edits|new (?:str|string|text|content)|file text)$/
const RUNS = anyOf('run exec execute eval evaluate interpreter repl shell bash terminal powershell pwsh process cell')
const DATABASE = anyOf(`\\w*sql\\w* postgres pg db database dbhub mariadb mongo(?:db)? redis supabase neon snowflake
  bigquery clickhouse duckdb oracle cypher neo4j cassandra d1`)
const LOOKS_UP = anyOf('search docs? documentation ask explain')

/** `keys` are the names of its arguments, as words. */
export function purposeOf(tool: string, keys: readonly string[]): Purpose {
  const words = wordsOf(tool)
  const action = wordsOf(tool.split('__').at(-1) ?? '')
  const named = VERBS.find(([, pattern]) => pattern.test(action))?.[0]
  const searchesText = /\bsearch\b/.test(action) && /\b(?:code|contents?|text)\b/.test(action)
  return {
    words,
    action,
    verb: named ?? (searchesText ? 'search' : keys.some(key => CONTENT_KEY.test(key)) ? 'write' : 'read'),
    onFiles: FILES.test(action) || !action.includes(' ') || FILE_SERVER.test(words),
    hosted:
      HOSTED.test(words) || (!FILE_SERVER.test(words.replace(action, '')) && keys.some(key => HOSTED_KEY.test(key))),
    contained: CONTAINED.test(words) || (CONTAINER_SERVER.test(words) && keys.some(key => CONTAINED.test(key))),
    runs: RUNS.test(action) || /\b(?:python|node|code runner)$/.test(words),
    onDatabase: DATABASE.test(words) && !LOOKS_UP.test(action),
  }
}
