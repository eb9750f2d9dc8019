/** Hands JavaScript to the scanner, set in the surroundings that it would run in. */
import { replaceMarks } from '../marks.ts'
import type { Shell } from '../shell/shell.ts'
import type { Snippet } from '../trace.ts'

interface Setting extends Pick<Snippet, 'guessed'> {
  /** It runs in DSH's web page. */
  inPage?: boolean
  /** Beside what it prints, the caller is shown what it returns, or the value of its last expression. */
  shows?: 'return' | 'value'
}

const ONE_LINER_GLOBALS = ['fs', 'os', 'path', 'child_process', 'http', 'https', 'net']
const PRINT = '__print'
const PRINTS = /(?<![\w$.])(?:console\.(?:log|info|warn|error|debug|dir|table)|process\.std(?:out|err)\.write)(?=\()/g
const TEMPORARY = '__temporary'
const MAKES_TEMPORARY = /(?<![\w$.])(?:(?:[\w$]{1,40}|require\([^()]{1,40}\))\.){0,3}mkdtemp(?:Sync)?(?=\()/g
/** In terms that the scanner follows: printing is a write, and a temporary folder is named by its prefix. */
const STAND_INS = `
;function ${PRINT}(...all) { require('fs').writeFileSync('/dev/stdout', JSON.stringify(all)) }
function ${TEMPORARY}(prefix) { return prefix + 'XXXXXX' }`
/** A query that is spelled out, or a mapper's call with no condition. */
const QUERIES =
  /\.(?:query|execute|exec|raw|\$executeRawUnsafe)\((['"`])([A-Za-z]{4,8} [^]{1,500}?)\1 ?[,)]|\.(?:deleteMany\((?:\{\})?\)|dropDatabase\(\)|sync\(\{ ?force: ?true ?\}\))/g
const BUN_SHELL = /\bBun\.\$(`[^`]{0,2000}`)/g
const DENO_FILES = /\bDeno\.(remove|(?:read|write)(?:Text)?File)(?:Sync)?(?=\()/g
const RELATIVE_API = /(?<!\+ ?)(['"`])(?:\.?\/)?(?=(?:api|stakeout)\/)/g
const LEADING_IMPORTS = /^(?:\s*import\b(?!\s*[(.])[^'"]{0,999}['"][^'"\n]{1,999}['"];?){0,99}/

function withResultPrinted(code: string, shows: Setting['shows']): string {
  if (shows === 'value' && !/[;\n]|\/\/|^\s*(?:const|let|var|if|for|while|try)\b/.test(code)) return `${PRINT}(${code})`
  if (shows !== 'return') return code
  const imports = LEADING_IMPORTS.exec(code)?.[0] ?? ''
  const body = code.slice(imports.length)
  // These cannot stand in a function.
  if (/^[ \t]*(?:export|import) /m.test(body)) return code
  return `${imports};${PRINT}(await (async () => {${body}\n})())`
}

/** In DSH's web page, an address with no host is DSH's own. */
function withOrigin(code: string, hostUrl: string): string {
  const origin = URL.parse(hostUrl)?.origin ?? ''
  return code
    .replace(RELATIVE_API, (_, quote: string) => `${quote}${origin}/`)
    .replace(/(?<![\w$.])(?:window\.)?location\.origin\b/g, () => `'${origin}'`)
}

export function readJavaScript(source: string, { trace, cwd }: Shell, { shows, inPage, guessed }: Setting = {}): void {
  if (source === '') return
  if (!source.includes(':memory:'))
    for (const [call, , sql] of source.matchAll(QUERIES)) trace.add({ kind: 'query', text: sql ?? call })
  const plain = replaceMarks(source, '_')
    .replace(PRINTS, PRINT)
    .replace(MAKES_TEMPORARY, TEMPORARY)
    .replace(BUN_SHELL, "require('child_process').execSync($1)")
    .replace(
      DENO_FILES,
      (_, name: string) => `require('fs').${name === 'remove' ? 'rm' : name.replace('Text', '')}Sync`,
    )
  const code = withResultPrinted(inPage ? withOrigin(plain, trace.surroundings.hostUrl) : plain, shows)
  trace.snippets.push({ code: code + STAND_INS, cwd, by: trace.by, guessed })
}

/** A Node one-liner has the built-in modules as globals. */
export function readOneLiner(code: string, shell: Shell, shows?: 'value'): void {
  const used = ONE_LINER_GLOBALS.filter(
    name => code.includes(`${name}.`) && !new RegExp(`\\b${name} ?(?:=|from\\b|[,}])`).test(code),
  )
  const globals = used.map(name => `const ${name} = require('${name}');`).join('')
  readJavaScript(globals + withResultPrinted(code, shows), shell)
}
