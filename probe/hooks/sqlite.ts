import { dig } from '../../evidence/values.ts'
import { fileInspector, type Touch } from '../files.ts'
import { hook, rejecting, throwing } from '../hook.ts'
import { pathText } from '../paths.ts'
import { loadQuietly } from './experimental.ts'
import { loading } from './native.ts'

function database(location: unknown, readOnly: unknown): Touch[] {
  const text = pathText(location) ?? ''
  const [, uriPath, query = ''] = /^file:(?:\/\/)?([^?]*)(.*)$/s.exec(text) ?? []
  const path = uriPath === undefined ? text : decodeURIComponent(uriPath)
  if (path === ':memory:' || query.includes('mode=memory')) return []
  if (readOnly || /mode=ro\b|immutable=1/.test(query)) return [{ access: 'read', path }]
  return [
    { access: 'read', path, implied: true },
    { access: 'write', path },
  ]
}

/** SQLite opens its files natively, past `fs`. */
export function hookSqlite(): void {
  const sqlite = loadQuietly('node:sqlite')
  if (!sqlite) return
  const opens = { op: 'sqlite', touches: ([path, options]: unknown[]) => database(path, dig(options, 'readOnly')) }
  hook(sqlite, 'DatabaseSync', 'sqlite.DatabaseSync', fileInspector(opens, true, throwing))
  const Database = Reflect.get(sqlite, 'DatabaseSync') as { prototype: object }
  if ('Database' in sqlite) sqlite.Database = Database
  hook(Database.prototype, 'loadExtension', 'sqlite.loadExtension', loading('sqlite extension'))
  hook(
    sqlite,
    'backup',
    'sqlite.backup',
    fileInspector({ op: 'sqlite', touches: ([, path]) => [{ access: 'write', path }] }, false, rejecting),
  )
}
