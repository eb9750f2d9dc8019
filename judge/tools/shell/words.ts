/** Expands a word as a shell would, as far as the text tells. */
import { BREAK, derivedFrom, isKnown, UNKNOWN, unmarked } from '../marks.ts'
import { STEP } from '../trace.ts'
import type { ParameterExpansionPart, SyntaxNode, Word, WordPart } from './grammar.ts'
import type { Shell } from './shell.ts'

/** Reads a nested script, and gives what it would print. */
export type Walk = (node: SyntaxNode, shell: Shell, input: string) => string

/** The effort of one word, or one part of a word, however short. */
const PIECE = STEP / 2

export class Words {
  readonly #shell: Shell
  readonly #walk: Walk
  readonly #input: string

  /** `input` is what a substitution would find on its standard input. */
  constructor(shell: Shell, walk: Walk, input: string) {
    this.#shell = shell
    this.#walk = walk
    this.#input = input
  }

  /** The arguments that a word becomes. */
  fields(word: Word): string[] {
    this.#shell.trace.spend(PIECE)
    if (!word.parts) return [this.#withHome(word.value, word)]
    let variants = ['']
    for (const part of word.parts) {
      const choices = part.type === 'BraceExpansion' ? this.#choices(part.text, part.parts) : [this.#unquoted(part)]
      if (choices.length > 1 || variants.length > 1) this.#shell.trace.spend(STEP * choices.length * variants.length)
      variants = variants.flatMap(start => choices.map(choice => start + choice))
    }
    const isQuoted = /^["']/.test(word.text)
    return variants.flatMap(variant =>
      this.#withHome(variant, word)
        .split(BREAK)
        .filter(field => field !== '' || isQuoted),
    )
  }

  /** The one value of a word that is not split, such as an assignment's. */
  text(word: Word | undefined): string {
    return word ? this.#withHome(word.parts ? this.join(word.parts).replaceAll(BREAK, ' ') : word.value, word) : ''
  }

  join(parts: readonly WordPart[]): string {
    return parts.map(part => this.#part(part)).join('')
  }

  #withHome(value: string, { text }: Word): string {
    if (!text.includes('~')) return value
    const [, lead = '', user] = /^(\w+=)?~([\w.+-]*)(?=\/|$)/.exec(value) ?? []
    if (user === undefined || !/^(?:\w+=)?[~{]/.test(text)) return value
    const { cwd, trace } = this.#shell
    const home = { '': trace.surroundings.home, '+': cwd, '-': UNKNOWN, root: '/root' }[user] ?? `/home/${user}`
    return lead + home + value.slice(lead.length + user.length + 1)
  }

  #choices(text: string, parts: readonly WordPart[] | undefined): string[] {
    const inner = parts ? this.join(parts).replace(/^\{(.*)\}$/s, '$1') : text.slice(1, -1)
    if (inner.includes('{')) return [derivedFrom(inner)]
    return inner.split(inner.includes(',') ? ',' : '..')
  }

  #unquoted(part: WordPart): string {
    const value = this.#part(part)
    return /^(?:Simple|Parameter|Command)Expansion$/.test(part.type) ? value.replace(/\s+/g, BREAK) : value
  }

  #variable(name: string): string | undefined {
    const { positional } = this.#shell
    if (name === '@' || name === '*') return positional?.slice(1).join(BREAK)
    if (/^[$!?#]$/.test(name)) return name === '!' || name === '$' ? `0${UNKNOWN}` : '1'
    return /^\d+$/.test(name) ? positional?.[Number(name)] : this.#shell.lookUp(name)
  }

  #parameter({ parameter, prefix, index, operation }: ParameterExpansionPart): string {
    const value = this.#variable(parameter)
    const subscript = this.text(index)
    const operands = Object.values(operation ?? {}).filter((each): each is Word => each?.type === 'Word')
    const [operand = '', replacement = ''] = operands.map(word => this.text(word))
    if (prefix === '#') return UNKNOWN
    if (prefix === '!') return this.#variable(value ?? '') ?? UNKNOWN
    if (/^\d+$/.test(subscript)) return value?.split(BREAK)[Number(subscript)] ?? UNKNOWN
    if (!operation) return value ?? UNKNOWN
    if (operation.type === 'Default') {
      if (operation.operator.endsWith('+')) return operand
      if (operation.operator.endsWith('?')) return value ?? UNKNOWN
      if (operation.operator.endsWith('=') && !value) this.#shell.assign(parameter, operand)
      return value || operand
    }
    if (value === undefined) return UNKNOWN
    // The first few characters of a secret only say which kind it is.
    if (operation.type === 'Slice' && operand === '0' && /^[1-8]$/.test(replacement) && !isKnown(value)) return UNKNOWN
    if (!/[*?[]/.test(operand) && isKnown(value + operand)) {
      if (operation.operator[0] === '%')
        return value.endsWith(operand) ? value.slice(0, value.length - operand.length) : value
      if (operation.operator[0] === '#') return value.startsWith(operand) ? value.slice(operand.length) : value
      if (operation.operator === '/') return value.replace(operand, () => replacement)
    }
    // What is cut from a path below the current folder is still below it.
    return (value.startsWith('./') ? './' : '') + derivedFrom(value, replacement)
  }

  #part(part: WordPart): string {
    const value = this.#valueOf(part)
    this.#shell.trace.spend(value.length + PIECE)
    return value
  }

  #valueOf(part: WordPart): string {
    const shell = this.#shell
    switch (part.type) {
      case 'Literal':
      case 'SingleQuoted':
        return part.value
      case 'AnsiCQuoted':
        return isKnown(part.text) ? unmarked(part.value) : part.value
      case 'DoubleQuoted':
      case 'LocaleString':
        return this.join(part.parts)
      case 'SimpleExpansion':
        return this.#variable(part.text.slice(1)) ?? UNKNOWN
      case 'ParameterExpansion':
        return this.#parameter(part)
      case 'CommandExpansion':
      case 'ProcessSubstitution': {
        // The parser reads a nested script again at each level, and only when it is asked for.
        shell.trace.spend(3 * part.text.length)
        if (!part.script) {
          shell.trace.doubt('syntax')
          return UNKNOWN
        }
        const output = this.#walk(part.script, shell.child(), this.#input).trimEnd()
        if (part.type === 'CommandExpansion') return output
        const path = `/tmp/substitution-${shell.trace.acts.length}`
        shell.file('write', path, false, output)
        return path
      }
      case 'ArithmeticExpansion':
        if (part.expression) this.#walk(part.expression, shell, '')
        return '1'
      case 'Glob':
      case 'ExtendedGlob':
      case 'BraceExpansion':
        if (part.parts) this.join(part.parts)
        return part.type === 'ExtendedGlob' && part.operator === '!' ? '*' : part.text
    }
  }
}
