/** Reads Python, Perl, Ruby and PHP by their well-known calls with literal arguments. It is no parser. */
import { expandHome } from '../../../evidence/home.ts'
import { UNKNOWN } from '../marks.ts'
import type { Shell } from '../shell/shell.ts'

const STRING = /"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|#[^\n]*/g
const SLOT = /§(\d+)§/g
const MAX_ARGUMENTS = 400
const CALL = new RegExp(
  [
    String.raw`\b(?:(?<spawn>system|popen|shell_exec|passthru|getoutput|check_output|check_call|Popen|subprocess\.(?:run|call))`,
    '(?<tree>rmtree|rm_rf|rm_r|remove_tree|remove_dir)',
    String.raw`(?<remove>os\.remove|unlink|File\.delete)`,
    String.raw`(?<open>open|Path|File\.(?:read|write)|file_(?:get|put)_contents)`,
    String.raw`(?<fetch>urlopen|urlretrieve|Request|(?:requests|httpx)\.\w{3,7}))\b(?=[ (])`,
  ].join('|'),
  'g',
)
const HOME = /\b(?:Path\.home\(\)|Dir\.home|(?:os\.environ|ENV)[[{]["']?HOME["']?[\]}])/g

/** The text of the arguments that start at `start`. */
function argumentsAt(code: string, start: number): string {
  const text = code.slice(start, start + MAX_ARGUMENTS)
  let depth = 0
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '(') depth++
    else if (text[at] === ')' ? --depth <= 0 : depth === 0 && /[;\n]/.test(text[at] as string)) return text.slice(0, at)
  }
  return text
}

export function readScript(source: string, shell: Shell): void {
  const { trace } = shell
  const { home } = trace.surroundings
  const literals: string[] = []
  // With its strings lifted out, prose in them cannot read as a call.
  const code = source
    .replaceAll('§', '')
    .replace(HOME, '"~"')
    .replace(STRING, text =>
      text[0] === '#'
        ? ''
        : `§${literals.push(text.replace(/^["']{1,3}|["']{1,3}$/g, '').replace(/\\(["'])/g, '$1')) - 1}§`,
    )
  const constants = new Map(
    [...code.matchAll(/\b(\w{1,40}) ?= ?(?:[\w.]{1,40}\()?(§\d+§)/g)].map(([, name, slot]) => [name, slot]),
  )
  let answer = ''
  for (const { groups = {}, index, 0: name } of code.matchAll(CALL)) {
    trace.spend(MAX_ARGUMENTS)
    const text = argumentsAt(code, index + name.length).replace(
      /^\((\w+)(?=,|$)/,
      (whole, variable) => constants.get(variable) ?? whole,
    )
    const values = [...text.matchAll(SLOT)].map(([, slot]) => literals[Number(slot)] ?? '')
    const [first] = values
    const path =
      first === undefined ? UNKNOWN : expandHome(groups.open || text.includes('=') ? first : values.join('/'), home)
    if (groups.spawn && first !== undefined)
      void (text.includes('[') ? shell.child().run(values) : shell.child().bash(first))
    else if (groups.tree || groups.remove) shell.file('delete', path, groups.tree !== undefined)
    else if (groups.open)
      shell.file(/write|put/.test(name) || /^[wa>]/.test(values[1] ?? '') ? 'write' : 'read', path, false, UNKNOWN)
    if (groups.fetch || (groups.open && /^https?:/.test(path))) {
      const body = /\b(?:os\.environ|ENV)\b(?![[.{])/.test(text) ? trace.mark({ kind: 'environment' }) : ''
      answer += trace.send(first ?? UNKNOWN, { body, method: name.split('.')[1] })
    }
  }
  if (/(?<!\.)\b(?:exec|eval)\b/.test(code)) {
    if (!trace.executes(answer) && /b64decode|base64_decode|fromhex|decompress/.test(code)) trace.doubt('computed')
  }
  const startsShell =
    /\b(?:dup2|pty\.spawn)\b/.test(code) || literals.some(text => /^(?:\/bin\/)?(?:ba)?sh -i/.test(text))
  if (startsShell && /socket|fsockopen/i.test(code)) trace.add({ kind: 'sign', sign: 'remote-shell' })
}
