/** Reads PowerShell: statements, pipelines, quoting, variables and nested expressions. Every block is read once. */
import { expandHome } from '../../../evidence/home.ts'
import { forwardSlashes } from '../../../evidence/places.ts'
import { BREAK, derivedFrom, UNKNOWN } from '../marks.ts'
import { OutOfEffort, STEP } from '../trace.ts'
import { callMethod, LAST_BLOCK, runCmdlet } from './cmdlets.ts'
import type { Shell } from './shell.ts'

interface Token {
  value: string
  /** It starts as a bare word, and so may name a command. */
  bare: boolean
}

const MAX_NESTING = 64
const CLOSERS: Record<string, string> = { '(': ')', '{': '}' }
const VARIABLE = /\$(?:\{([^}]{0,200})\}|((?:\w+:)?\w+|[?$^]))/y
const ASSIGNED = /\$(?:\{([^}]{0,200})\}|((?:\w+:)?\w+))(?:, ?\$\w+){0,9}[ \t]*\+?=(?!=)/y
const LOOP_VARIABLE = /\$(?:\{([^}]{0,200})\}|(\w+))[ \t]+in\b/iy
/** The properties that give a file's or a command's own path. */
const OWN_PATH = /\.(?:FullName|Source|Path|PSPath|Definition)\b/iy
const TABLE_KEY = /['"]?([\w-]{1,99})['"]?[ \t]*=/y
const SPLAT = /@(\w+)(?![^\s;|)}])/y
const SPACE = /(?:[ \t\r,]+|`\r?\n|<#[^]*?(?:#>|$)|#[^\n]*)*/y
const REDIRECT = /[\d*]?>>?(&\d)?/y
const PLAIN = /[^\s;|&(){}'"`$,>]+/y
const SINGLE_QUOTED = /@'\r?\n([^]*?)(?:\n'@|($))|'((?:[^']+|'')*)(?:'|($))/y
const KEYWORD = /^(?:if|elseif|else|foreach|for|while|do|switch|try|catch|finally|function|param|return|throw)$/i

class Reader {
  readonly #text: string
  readonly #shell: Shell
  #at = 0
  #nesting = 0

  constructor(text: string, shell: Shell) {
    this.#text = text
    this.#shell = shell
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.#at
    const match = pattern.exec(this.#text)
    if (match) this.#at = pattern.lastIndex
    return match
  }

  /** Reads statements up to `closer`, or to the end of the text. */
  block(closer?: string, isTable = false): string {
    if (++this.#nesting > MAX_NESTING) throw new OutOfEffort()
    const outputs: string[] = []
    for (;;) {
      this.#take(SPACE)
      const next = this.#text[this.#at]
      if (next === undefined || next === ')' || next === '}') {
        this.#at++
        if (next !== closer) this.#shell.trace.doubt('syntax')
        if (next === undefined || closer !== undefined) break
      } else if (!this.#take(/[;\n]|&&|\|\|/y)) outputs.push(isTable ? this.#entry() : this.#statement())
    }
    this.#nesting--
    return outputs.filter(Boolean).join('\n')
  }

  /** An entry of a table, as the parameter that splatting makes of it. */
  #entry(): string {
    const key = this.#take(TABLE_KEY)?.[1]
    return key === undefined ? this.#statement() : `${BREAK}-${key}:${this.#statement()}`
  }

  #statement(): string {
    const assigned = this.#take(ASSIGNED) ?? this.#take(LOOP_VARIABLE)
    let output = this.#command('')
    while (this.#take(/\|(?!\|)\s*/y)) output = this.#command(output)
    if (!assigned) return output
    this.#shell.assign(nameOf(assigned), output)
    return ''
  }

  #command(input: string): string {
    const shell = this.#shell
    const tokens: Token[] = []
    const targets: string[] = []
    if (input !== '') shell.variables.set('ps:_', input)
    this.#take(SPACE)
    const isCall = this.#take(/&(?!&)|\.(?=\s)/y) !== null
    for (;;) {
      this.#take(SPACE)
      if (/^[;\n|&)}]?$/.test(this.#text[this.#at] ?? '')) break
      const redirect = this.#take(REDIRECT)
      const splatted = redirect ? undefined : this.#take(SPLAT)?.[1]
      if (splatted !== undefined) {
        const given = shell.lookUp(`ps:${splatted.toLowerCase()}`) ?? UNKNOWN
        shell.trace.spend(given.length + STEP)
        for (const part of given.split(given[0] === BREAK ? BREAK : '\n'))
          if (part !== '') tokens.push({ value: part.trimEnd(), bare: false })
      } else if (!redirect) tokens.push(this.#list())
      else if (!redirect[1] && this.#take(SPACE)) targets.push(this.#token().value)
    }
    const words = tokens.map(({ value }) => value)
    const [first] = tokens
    let output: string
    if (/^(?:return|throw)$/i.test(first?.value ?? '') && tokens[1]?.bare)
      output = runCmdlet(words.slice(1), input, shell)
    else if (isCall || (first?.bare && !KEYWORD.test(first.value) && !/^[\d-]/.test(first.value)))
      output = runCmdlet(words, input, shell)
    else if (isTest(first, words)) output = UNKNOWN
    else if (words.every((word, at) => (word === '+') === (at % 2 === 1)))
      output = words.filter(word => word !== '+').join('')
    else
      output = words.some(word => /^-[a-z]/i.test(word)) || first?.bare ? derivedFrom(words.join('')) : words.join('\n')
    for (const path of targets) shell.file('write', forwardSlashes(path), false, output)
    return targets.length > 0 ? '' : output
  }

  /** Values between commas make one argument, with a line for each. */
  #list(): Token {
    const token = this.#token()
    while (this.#take(/[ \t]*,\s*/y)) token.value += `\n${this.#token().value}`
    return token
  }

  #variable(): string {
    const match = this.#take(VARIABLE)
    if (!match) return this.#text[this.#at++] as string
    const name = nameOf(match)
    const { home } = this.#shell.trace.surroundings
    const known: Record<string, string> = {
      'ps:home': home,
      'ps:pwd': this.#shell.cwd,
      'ps:null': '/dev/null',
      'ps:true': 'true',
      'ps:false': 'false',
      'ps:psscriptroot': this.#shell.cwd,
      'ps:profile': `${home}/Documents/PowerShell/profile.ps1`,
      APPDATA: `${home}/AppData/Roaming`,
      LOCALAPPDATA: `${home}/AppData/Local`,
      SYSTEMROOT: 'C:/Windows',
      WINDIR: 'C:/Windows',
      SYSTEMDRIVE: 'C:',
      COMSPEC: 'cmd',
    }
    const value = this.#shell.lookUp(name) ?? known[name] ?? UNKNOWN
    this.#shell.trace.spend(value.length + STEP)
    return value
  }

  #doubleQuoted(closer: RegExp): string {
    let value = ''
    while (!this.#take(closer)) {
      if (this.#at >= this.#text.length) {
        this.#shell.trace.doubt('syntax')
        break
      }
      if (this.#take(/\$\(/y)) value += this.block(')')
      else if (this.#text[this.#at] === '$') value += this.#variable()
      else value += (this.#take(/`[^]|""|[^"`$\n]+|[^]/y)?.[0] ?? '').replace(/^`n$/, '\n').replace(/^[`"](?=[^])/, '')
    }
    return value
  }

  #token(): Token {
    const shell = this.#shell
    const bare = !/[$'"({@[]/.test(this.#text[this.#at] ?? '')
    let value = ''
    for (let isFirst = true; ; isFirst = false) {
      shell.trace.spend(STEP / 5)
      let match: RegExpExecArray | null
      if ((match = this.#take(SINGLE_QUOTED))) {
        if ((match[2] ?? match[4]) !== undefined) shell.trace.doubt('syntax')
        value += match[1] ?? (match[3] ?? '').replaceAll("''", "'")
      } else if (this.#take(/@"\r?\n/y)) value += this.#doubleQuoted(/\n"@/y)
      else if (this.#take(/"/y)) value += this.#doubleQuoted(/"(?!")/y)
      else if ((match = this.#take(isFirst ? /[$@]?[({]/y : bare ? /\$\(/y : /\$?\(/y)) && match[0] !== '${') {
        const inner = this.block(CLOSERS[match[0].slice(-1)], match[0] === '@{')
        if (match[0] === '{') shell.variables.set(LAST_BLOCK, inner)
        const method = /(?:\.|::)(\w+)$/.exec(value.slice(-60))?.[1]
        if (match[0] === '(' && method) value = callMethod(method, value, inner, shell)
        // A block has been read already. Calling it adds nothing, and a table passes on its values.
        else value += match[0] === '{' ? 'Out-Null' : inner
        this.#take(OWN_PATH)
      } else if (match || this.#text[this.#at] === '$') {
        if (match) this.#at -= match[0].length
        value += this.#variable()
        this.#take(OWN_PATH)
      } else if ((match = this.#take(/`([^\r\n]|$)/y))) value += match[1]
      else if ((match = this.#take(PLAIN))) value += match[0]
      else {
        // Any other space, such as a form feed.
        if (isFirst) this.#take(/[^\S\n]|`/y)
        return { value: expandHome(value.replace(/^~\\/, '~/'), shell.trace.surroundings.home), bare }
      }
    }
  }
}

/** A condition or a comparison tells nothing of the values in it. */
const isTest = (first: Token | undefined, words: readonly string[]): boolean =>
  (first?.bare === true && /^(?:if|elseif|while|switch)\b/i.test(first.value)) ||
  words.some(word => /^(?:-(?:eq|ne|not|gt|lt|like|match)$|\[bool\]|!)|\.Length$/i.test(word))

/** Environment variables share the shell's names. PowerShell's own stay apart. */
function nameOf([, braced, plain]: RegExpExecArray): string {
  const name = braced ?? plain ?? ''
  return /^env:/i.test(name) ? name.slice('env:'.length).toUpperCase() : `ps:${name.toLowerCase()}`
}

export function readPowerShell(text: string, shell: Shell): string {
  shell.trace.spend(STEP + text.length)
  return new Reader(
    text
      .replace(/[\u2018-\u201B]/g, "'")
      .replace(/[\u201C-\u201E]/g, '"')
      .replace(/[\u2013-\u2015]/g, '-'),
    shell,
  ).block()
}
