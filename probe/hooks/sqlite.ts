import { attempt } from '../../evidence/disk.ts'
import { dig } from '../../evidence/values.ts'
import { fileInspector, type Touch } from '../files.ts'
import { hook, rejecting, throwing } from '../hook.ts'
import { pathText } from '../paths.ts'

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

/** Loading the module warns that it is experimental on some Nodes. That warning is for programs that use it. */
function loadQuietly(): object | undefined {
  const { emitWarning } = process
  process.emitWarning = () => {}
  const sqlite = attempt(() => process.getBuiltinModule('node:sqlite'))
  process.emitWarning = emitWarning
  return sqlite
}

/** SQLite opens its files natively, past `fs`. */
export function hookSqlite(): void {
  const sqlite = loadQuietly()
  if (!sqlite) return
  const opens = { op: 'sqlite', touches: ([path, options]: unknown[]) => database(path, dig(options, 'readOnly')) }
  hook(sqlite, 'DatabaseSync', 'sqlite.DatabaseSync', fileInspector(opens, true, throwing))
  hook(
    sqlite,
    'backup',
    'sqlite.backup',
    fileInspector({ op: 'sqlite', touches: ([, path]) => [{ access: 'write', path }] }, false, rejecting),
  )
}
