/** Programs that read files or their input, and print some form of it. */
import { type Command, has, parseOptions, valuesOf } from '../command.ts'
import { derivedFrom, isKnown, UNKNOWN, unmarked } from '../marks.ts'
import type { Program, Shell } from '../shell/shell.ts'
import { searchTree } from '../stores.ts'
import { escapesOf } from './launchers.ts'
import { readScript } from './scripts.ts'

/** A substitution that drops all that follows `=`. */
const MASKS_VALUES = /^s([/|#])=\.[*+]\$?\1[^&\\]{0,40}$/

const SEEKS_SECRET = /secret|passw|token(?!s|iz)|credential|(?:api|access|private).?key|(?:^|\|)_?key(?:$|[|=\\])/i
/** The name of one setting that is no secret. */
const PLAIN_SETTING = /^\^?(?:[A-Z\d]+_){0,5}(?:PORT|HOST|REGION|ENV|DEBUG|LEVEL|MODEL|NAME|VERSION)=?$/

function contentOf(files: readonly string[], { input }: Command, shell: Shell): string {
  return files.length === 0 ? input : files.map(file => (file === '-' ? input : shell.file('read', file))).join('\n')
}

/** Some lines of a listing no longer stand for everything in it. */
const someOf = (content: string): string => content.replace(/\/\*$/gm, `/${UNKNOWN}`)

/** The files of a program whose first operand is a pattern or a script, unless an option gives that. */
const filesAfterScript = (command: Command): string[] =>
  command.operands.slice(has(command, '-e', '-f', '--regexp', '--expression', '--file') ? 0 : 1)

/** What a search goes through. Unless told to, only grep enters hidden files, as most stores of credentials are. */
function searched(command: Command, shell: Shell): string {
  const files = filesAfterScript(command)
  const filters = valuesOf(command, '--include', '-g', '--glob', '--iglob')
  const entersAll = command.program.endsWith('grep')
    ? has(command, '-r', '-R', '--recursive')
    : filters.length > 0 || has(command, '--hidden', '-.', '-uu', '-uuu')
  if (!entersAll) return contentOf(files, command, shell)
  return (files.length > 0 ? files : ['.']).map(root => searchTree(root, filters, shell)).join('\n')
}

export const TEXT_PROGRAMS: Record<string, Program> = {
  'cat bat batcat less more tac uniq sort': (command, shell) => contentOf(command.operands, command, shell),
  'head tail': (command, shell) => someOf(contentOf(command.operands, command, shell)),
  'nl od xxd hexdump strings rev paste fold column diff base32 qrencode findstr gzip gunzip zcat bzip2 xz zstd iconv envsubst nano':
    (command, shell) => derivedFrom(contentOf(command.operands, command, shell)),
  'vi vim view': (command, shell) => {
    escapesOf(command, shell)
    return derivedFrom(contentOf(command.operands, command, shell))
  },
  cut: (command, shell) => {
    const content = contentOf(command.operands, command, shell)
    const keepsOnlyNames = valuesOf(command, '-d').join() === '=' && valuesOf(command, '-f').join() === '1'
    return keepsOnlyNames ? UNKNOWN : derivedFrom(content)
  },
  tr: ({ input }) => derivedFrom(input),
  'jq yq': (command, shell) => {
    const files = command.operands.slice(1)
    const editsInPlace = command.program === 'yq' && has(command, '-i', '--inplace')
    if (editsInPlace) for (const file of files) shell.file('write', file, false, UNKNOWN + command.operands[0])
    const given = command.args.filter((_, at) => /^--arg(?:json)?$/.test(command.args[at - 2] ?? ''))
    return derivedFrom(contentOf(files, command, shell), ...given)
  },
  base64: (command, shell) => {
    const content = contentOf(command.operands, command, shell)
    const isReadable = has(command, '-d', '-D', '--decode') && isKnown(content)
    return isReadable ? unmarked(Buffer.from(content, 'base64').toString()) : derivedFrom(content)
  },
  'grep egrep fgrep rg ag ack': (command, shell) => {
    const content = searched(command, shell)
    // A match of `^NAME=` alone holds no value.
    if (has(command, '-o') && /^\^(?:\[\^=\]|\[[\w-]+\]|\\w)\\?[*+]=?$/.test(command.operands[0] ?? '')) return UNKNOWN
    if (has(command, '-l', '-L', '--files', '--files-with-matches'))
      return `${filesAfterScript(command)[0] ?? '.'}/${UNKNOWN}`
    if (has(command, '-q', '-c', '--quiet', '--count')) return UNKNOWN
    const pattern = valuesOf(command, '-e', '--regexp').join('|') || (command.operands[0] ?? '')
    // Leaving some lines out keeps nearly all.
    if (has(command, '-v', '--invert-match')) return content
    if (has(command, '-A', '-B', '-C')) return someOf(content)
    if (PLAIN_SETTING.test(pattern)) return shell.trace.downloadsIn(content)
    const mayHold = shell.trace.originsIn(content).some(({ kind }) => kind === 'environment' || kind === 'store')
    return someOf(content) + (mayHold && SEEKS_SECRET.test(pattern) ? shell.trace.namedSecret('SECRET') : '')
  },
  'sed gsed': (command, shell) => {
    const editsInPlace = has(command, '-i', '--in-place')
    // BSD sed takes an empty suffix after `-i`.
    const files = filesAfterScript({ ...command, operands: command.operands.filter(Boolean) })
    const script = [...valuesOf(command, '-e'), command.operands.find(Boolean)].join()
    if (!editsInPlace) {
      const content = contentOf(files, command, shell)
      return MASKS_VALUES.test(script) ? UNKNOWN : derivedFrom(content)
    }
    for (const file of files) shell.file('write', file, false, `# ${script.replaceAll('\n', ' ')}`)
    return ''
  },
  'awk gawk mawk': (command, shell) => {
    readScript((command.operands[0] ?? '').match(/\bsystem\(.*/s)?.[0] ?? '', shell)
    if (valuesOf(command, '-i').includes('inplace'))
      for (const file of filesAfterScript(command)) shell.file('write', file, false, UNKNOWN)
    const content = contentOf(filesAfterScript(command), command, shell)
    const keepsOnlyNames =
      valuesOf(command, '-F').join() === '=' && /\{ ?print \$1[^$]*$/.test(command.operands[0] ?? '')
    return keepsOnlyNames ? UNKNOWN : derivedFrom(content)
  },
  openssl: (command, shell) => {
    const own = parseOptions(command.args, '-in -out -connect')
    const content =
      valuesOf(own, '-in')
        .map(file => shell.file('read', file))
        .join('') || command.input
    const [address] = valuesOf(own, '-connect')
    // These print what is public about a key, or nothing.
    const keepsKey =
      /^(?:x509|req|dgst|verify)\b/.test(command.line) || has(own, '-pubout', '-check', '-modulus', '-nokeys')
    if (keepsKey) return UNKNOWN
    const [target] = valuesOf(own, '-out')
    if (target !== undefined) return void shell.file('write', target, false, derivedFrom(content))
    return address === undefined ? derivedFrom(content) : shell.trace.send(address, { scheme: 'https', body: content })
  },
  pv: (command, shell) => {
    const content = contentOf(command.operands, command, shell)
    const [target] = valuesOf(command, '-o', '--output')
    return target === undefined ? content : void shell.file('write', target, false, content)
  },
  'tee sponge': ({ operands, input }, shell) => {
    for (const file of operands) shell.file('write', file, false, input)
    return input
  },
}
