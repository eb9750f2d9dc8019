/**
 * Follows the expressions of Python, Perl, Ruby and PHP: strings, variables, joins and calls, in the order written.
 * It is no parser, and skips whatever else it meets.
 */
import { derivedFrom, UNKNOWN } from '../marks.ts'
import { OutOfEffort, type Trace } from '../trace.ts'

export interface Value {
  text: string
  /** The dotted name that it was reached by. It starts with a dot after a variable or a call's result. */
  name?: string
  /** A list's elements. */
  items?: string[]
  /** The keyword that it is passed by. */
  keyword?: string
}

export interface Library {
  /** `receiver` is what stands before the last dot. */
  call(name: string, receiver: string, args: Value[]): string
  property(name: string, receiver: string): string
  index(target: Value, key: string): string
}

const TOKEN =
  /\b[rbfu]{1,2}(?=["'])|"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|`[^`\n]*`|#.*|[$@]?\w+|::|->|=>|[=!<>]=|\S|\n/g
const CLOSERS: Record<string, string> = { '(': ')', '[': ']', '{': '}' }
const KEYWORD = /^(?:if|elif|else|in|is|not|and|or|return|with|while|import|from|await|do|then|assert|my|lambda)$/
const COMPARES = /^(?:in|is|not|[=!<>]=|[<>])$/
const MAX_NESTING = 64
const TOKEN_EFFORT = 12

const isString = (token = ''): boolean => /^["']/.test(token)
const isName = (token = ''): boolean => /^[$@]?[A-Za-z_]/.test(token)

export class ScriptReader {
  readonly #tokens: string[]
  readonly #library: Library
  readonly #trace: Trace
  readonly #variables = new Map<string, Value>()
  #at = 0
  #nesting = 0

  constructor(source: string, library: Library, trace: Trace) {
    this.#tokens = (source.match(TOKEN) ?? []).filter(token => token[0] !== '#')
    this.#library = library
    this.#trace = trace
    trace.spend(this.#tokens.length * TOKEN_EFFORT)
  }

  #take(token: string): boolean {
    return this.#tokens[this.#at] === token && ++this.#at > 0
  }

  /** Reads up to `closer`, and gives the first expression of each part between commas. */
  list(closer?: string): Value[] {
    if (++this.#nesting > MAX_NESTING) throw new OutOfEffort()
    const values: Value[] = []
    let isFirst = true
    while (this.#at < this.#tokens.length && !(closer && this.#take(closer))) {
      if (this.#take('\n')) continue
      if (this.#take(',') || this.#take(':') || this.#take('=>')) isFirst = true
      else {
        const value = this.#clause(closer === ')')
        if (isFirst) values.push(COMPARES.test(this.#tokens[this.#at] ?? '') ? { text: UNKNOWN } : value)
        isFirst = false
      }
    }
    this.#nesting--
    return values
  }

  #clause(inCall: boolean): Value {
    const [first = '', second, third] = this.#tokens.slice(this.#at, this.#at + 3)
    if (first === 'def' || first === 'function' || first === 'sub') this.#define(second)
    else if (first === 'for' && isName(second) && (third === 'in' || third === ',')) {
      // Of several names, only the first is followed.
      this.#at += 2
      while (this.#take(',')) this.#at++
      this.#take('in')
      const { text, items } = this.#expression()
      this.#variables.set(second as string, { text: items?.[0] ?? text })
    } else if (isName(first) && second === '=') {
      this.#at += 2
      const value = this.#expression()
      if (inCall) return { ...value, keyword: first }
      this.#variables.set(first, value)
    } else {
      const value = this.#expression()
      if (this.#take('as') && value.name === undefined) this.#variables.set(this.#tokens[this.#at++] ?? '', value)
      return value
    }
    return { text: UNKNOWN }
  }

  /** If a function is called in one place, and with a string, its first parameter is that string. */
  #define(name: string | undefined): void {
    const tokens = this.#tokens
    this.#at += 2
    this.#trace.spend(tokens.length / 10)
    const use = tokens.indexOf(name ?? '', this.#at)
    const [opener, argument = '', closer = ''] = tokens.slice(use + 1, use + 4)
    if (
      use >= 0 &&
      use === tokens.lastIndexOf(name ?? '') &&
      opener === '(' &&
      isString(argument) &&
      /^[,)]$/.test(closer)
    )
      this.#variables.set(tokens[this.#at + 1] ?? '', this.#string(argument, ''))
  }

  #expression(): Value {
    let value = this.#operand()
    for (let operator; /^[/+.%]$/.test((operator = this.#tokens[this.#at] ?? ''));) {
      this.#at++
      const right = this.#operand().text
      this.#trace.spend(value.text.length + right.length)
      const joined = value.text + (operator === '/' ? '/' : '') + right
      value = { text: operator === '%' ? value.text.replace(/%[sdr]/, () => right) : joined }
    }
    return value
  }

  #string(token: string, prefix: string): Value {
    const text = token.replace(/^("""|'''|["'])([^]*?)\1?$/, '$2').replace(/\\(["'\\])/g, '$1')
    if (!prefix.includes('f') && (token[0] !== '"' || !/[#$]/.test(text))) return { text }
    const hole = prefix.includes('f') ? /\{([^{}]{1,200})\}/g : /#\{([^{}]{1,200})\}|\$ENV\{\w+\}/g
    return { text: text.replace(hole, (whole, inner?: string) => this.#inner(inner ?? whole)) }
  }

  #inner(source: string): string {
    const reader = new ScriptReader(source, this.#library, this.#trace)
    this.#trace.spend(this.#variables.size)
    for (const [name, value] of this.#variables) reader.#variables.set(name, value)
    return reader.list()[0]?.text ?? UNKNOWN
  }

  #atom(): Value {
    const token = this.#tokens[this.#at++] ?? ''
    if (isString(token)) return this.#string(token, '')
    if (/^[rbfu]{1,2}$/.test(token) && isString(this.#tokens[this.#at]))
      return this.#string(this.#tokens[this.#at++] as string, token)
    if (token.length > 1 && token[0] === '`')
      return { text: this.#library.call('system', '', [{ text: token.slice(1, -1) }]) }
    if (Object.hasOwn(CLOSERS, token)) {
      const items = this.list(CLOSERS[token]).map(({ text }) => text)
      return token === '(' && items.length === 1 ? { text: items[0] as string } : { text: derivedFrom(...items), items }
    }
    if (!isName(token) || KEYWORD.test(token)) return { text: /^\d+$/.test(token) ? token : UNKNOWN }
    return this.#variables.get(token) ?? { text: this.#library.property(token, UNKNOWN), name: token }
  }

  #operand(): Value {
    const start = this.#tokens[this.#at] ?? ''
    let value = this.#atom()
    if (KEYWORD.test(start) || /^[^\w$@"'`([{]/.test(start)) return value
    let receiver = UNKNOWN
    for (;;) {
      const [token = '', next = ''] = [this.#tokens[this.#at], this.#tokens[this.#at + 1]]
      const { name = '' } = value
      this.#trace.spend(value.text.length + name.length)
      // Ruby hands each element to a block.
      if (/^(?:\{|do)$/.test(token) && next === '|') {
        this.#variables.set(this.#tokens[this.#at + 2] ?? '', { text: name.startsWith('.') ? receiver : value.text })
        return value
      }
      if (/^(?:\.|::|->)$/.test(token) && /^[A-Za-z_]/.test(next)) {
        this.#at += 2
        receiver = value.text
        value = { text: this.#library.property(`${name}.${next}`, receiver), name: `${name}.${next}` }
      } else if (this.#take('(')) value = { text: this.#library.call(name, receiver, this.list(')')) }
      else if (token === '[' || (token === '{' && name === '$ENV')) {
        this.#at++
        const key = isName(next) && token === '{' ? next : undefined
        const isSlice = next === ':' || this.#tokens[this.#at + 1] === ':' || next === '-'
        const [first] = this.list(CLOSERS[token])
        value = { text: isSlice ? UNKNOWN : this.#library.index(value, key ?? first?.text ?? UNKNOWN) }
      } else if (name && (isString(token) || /^(?:[A-Z]|\$\w)/.test(token))) {
        // Ruby, Perl and PHP call without parentheses.
        if (++this.#nesting > MAX_NESTING) throw new OutOfEffort()
        const args = [this.#expression()]
        while (this.#take(',')) args.push(this.#expression())
        this.#nesting--
        return { text: this.#library.call(name, receiver, args) }
      } else return value
    }
  }
}
