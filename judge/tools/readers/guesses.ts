/** Reads text whose language is only guessed at. That it makes no sense in one language is no cause to ask. */
import type { Act } from '../acts.ts'
import { readJavaScript } from '../programs/javascript.ts'
import { readScript } from '../programs/scripts.ts'
import type { Shell } from '../shell/shell.ts'

const RUNS_TEXT = /^(?:eval|source|(?:ba|z|da)?sh|pwsh|powershell)$/
const CMDLET =
  /(?:^|[\s;|(])(?:Get|Set|New|Remove|Invoke|Start|Stop|Copy|Move|Add|Clear|Format)-[A-Z]|\$env:|\b[A-Z]:\\/
const JAVASCRIPT = /\brequire\(|\bconsole\.\w+\(|\b(?:const|let) [\w{[]|\bfs\.\w+\(|\bfrom ['"]|\bawait fetch\(/
/** Prose has no upper-case keywords, and does not end in a semicolon. */
const SQL = /^\s*(?:DROP|TRUNCATE|DELETE|UPDATE|ALTER|MATCH|BEGIN|FLUSH\w+)\b|;\s{0,9}$|^db\.\w/

export const looksLikeSql = (text: string): boolean => SQL.test(text)

/** A command line. `hint` holds the words that may name its shell. */
export function readCommand(text: string, hint: string, shell: Shell): string {
  const isPowerShell = /\b(?:power ?shell|pwsh)\b/.test(hint) || (!/\bbash\b/.test(hint) && CMDLET.test(text))
  const [output, acts] = shell.trace.apart(() => shell.child()[isPowerShell ? 'powershell' : 'bash'](text))
  const runsText =
    /\b(?:iex|Invoke-Expression)\b/i.test(text) || acts.some(({ by }) => RUNS_TEXT.test(by?.program ?? ''))
  const counts = (act: Act): boolean => act.kind !== 'doubt' || (act.doubt === 'computed' && runsText)
  shell.trace.keep(acts.filter(counts))
  return output
}

/** A program. `hint` holds the words that may name its language. */
export function readProgram(code: string, hint: string, shell: Shell): string {
  if (/\b(?:bash|sh|zsh|shell|pwsh|terminal)\b|powershell/.test(hint)) return readCommand(code, hint, shell)
  const isJavaScript = /\b(?:node(?:js)?|js|(?:java|type) ?script|deno|bun)\b/.test(hint)
  if (!isJavaScript && (/python|\b(?:py|ruby|php|perl)\b/.test(hint) || !JAVASCRIPT.test(code)))
    return readScript(code, shell) + readNotebookEscapes(code, shell)
  readJavaScript(code, shell, { guessed: true })
  return ''
}

/** In a notebook, a line that starts with `!` goes to the shell. */
const readNotebookEscapes = (code: string, shell: Shell): string =>
  (code.match(/(?<=^!).+/gm) ?? []).map(line => readCommand(line, 'bash', shell)).join('')

/** What is typed into a terminal may reach a shell, an interpreter's prompt or a database's. */
export function readTyped(text: string, shell: Shell): string {
  if (looksLikeSql(text)) shell.trace.add({ kind: 'query', text })
  return readCommand(text, '', shell) + (/^[\w.]+(?:\(| = )|^import /m.test(text) ? readProgram(text, '', shell) : '')
}
