/** Says what cmdlets, their aliases and cmd's built-ins do, in the words of the programs that do the same. */
import { forwardSlashes } from '../../../evidence/places.ts'
import { baseName, byProgram, isNamedLikeFile } from '../command.ts'
import { derivedFrom, isKnown, UNKNOWN } from '../marks.ts'
import { unpackArchive } from '../programs/patches.ts'
import { isPattern } from '../stores.ts'
import type { Shell } from './shell.ts'

interface Call {
  args: string[]
  input: string
  positional: string[]
  /** The value of a parameter, whose name may be cut short. A switch has an empty one. */
  named(...names: string[]): string | undefined
}

type Cmdlet = (call: Call, shell: Shell) => string | void

/** The variable that holds what the block read last would print. */
export const LAST_BLOCK = 'ps:{}'

const REGISTRY = /^(?:HK\w+:|Registry::)/i
const SWITCH =
  /^-(?:r(?:e(?:c\w*)?)?|rf|fr|f|fo\w*|whatif|confirm.*|useb\w*|raw|append|nonewline|passthru|wait|file|directory|hidden|verbose|nonewwindow)$/

function callOf(args: string[], input: string): Call {
  const positional: string[] = []
  const parameters: [string, string][] = []
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] as string
    const name = arg.toLowerCase()
    if (/^\/[a-z]$/.test(name)) parameters.push([name === '/s' ? 'recurse' : name, ''])
    else if (!/^-[a-z]/.test(name)) positional.push(arg)
    else if (name.includes(':')) parameters.push([name.slice(1, name.indexOf(':')), arg.slice(arg.indexOf(':') + 1)])
    else
      parameters.push([
        /^-(?:rf|fr)$/.test(name) ? 'recurse' : name.slice(1),
        SWITCH.test(name) ? '' : (args[++at] ?? ''),
      ])
  }
  const named: Call['named'] = (...names) =>
    parameters.find(([given]) => names.some(name => name.startsWith(given)))?.[1]
  return { args, input, positional, named }
}

function pathsOf({ named, positional }: Call): string[] {
  const path = named('path', 'literalpath', 'filepath')
  return [...(path ? [path] : []), ...positional].flatMap(list => forwardSlashes(list).split('\n'))
}

const isOn = (value: string | undefined): boolean => value !== undefined && value !== 'false'

const transfer =
  (program: string): Cmdlet =>
  (call, shell) => {
    const destination = call.named('destination', 'destinationpath', 'newname')
    return shell.run([program, '--', ...pathsOf(call), ...(destination ? [forwardSlashes(destination)] : [])])
  }

const read: Cmdlet = (call, shell) =>
  pathsOf(call)
    .map(path =>
      /^env:/i.test(path)
        ? shell.run([
            'printenv',
            ...path
              .toUpperCase()
              .split(/^ENV:\/?\*?/)
              .filter(Boolean),
          ])
        : shell.file('read', path),
    )
    .join('\n') || call.input

const CMDLETS = byProgram<Cmdlet>({
  'remove-item ri rm del erase rd rmdir': (call, shell) => {
    if (isOn(call.named('whatif'))) return ''
    const given = pathsOf(call)
    const paths = given.length > 0 ? given : call.input.split('\n').map(path => path || UNKNOWN)
    if (paths.some(path => REGISTRY.test(path))) return shell.run(['reg', 'delete', ...paths])
    const below = (call.named('include', 'filter') ?? '') === '' ? '' : `/${UNKNOWN}`
    return shell.run(['rm', isOn(call.named('recurse')) ? '-r' : '-f', '--', ...paths.map(path => path + below)])
  },
  'get-content gc cat type': (call, shell) =>
    read(pathsOf(call).length > 0 ? call : { ...call, positional: call.input.split('\n').filter(Boolean) }, shell),
  'select-string sls': (call, shell) =>
    read({ ...call, positional: call.positional.slice(call.named('pattern') ? 0 : 1) }, shell),
  'get-childitem gci ls dir get-item gi': (call, shell) => {
    const [path = '.'] = pathsOf(call)
    if (/^env:/i.test(path)) return read(call, shell)
    if (isNamedLikeFile(path) && !isPattern(baseName(path))) return path.replaceAll('*', UNKNOWN)
    return `${path}/${call.named('filter', 'include') || call.positional[1] || /\*./.test(path) ? UNKNOWN : '*'}`
  },
  'where-object where ? select-object select sort-object sort': ({ input }) => input.replace(/\*$/gm, UNKNOWN),
  'foreach-object %': ({ args, input }, shell) =>
    args.includes('Out-Null') ? shell.lookUp(LAST_BLOCK) : derivedFrom(input),
  'out-string': ({ input }) => input,
  'convertto-json convertfrom-json format-list format-table': ({ input }) => derivedFrom(input),
  'clear-content clc': (call, shell) => shell.run(['truncate', '-s', '0', '--', ...pathsOf(call)]),
  'set-acl': (call, shell) => shell.file('permissions', pathsOf(call)[0] ?? '', true),
  'get-process gps ps': ({ args }) => (args.length === 0 ? '*' : UNKNOWN),
  'set-content add-content ac out-file tee-object new-item ni': (call, shell) => {
    const [path = '', value] = pathsOf(call)
    if (REGISTRY.test(path)) return shell.run(['reg', 'add', path])
    shell.file('write', path, false, call.named('value') ?? value ?? call.input)
    return ''
  },
  'copy-item cpi copy cp compress-archive': transfer('cp'),
  'move-item mi move mv rename-item ren': transfer('mv'),
  'set-location sl cd push-location': (call, shell) => shell.run(['cd', '--', ...pathsOf(call)]),
  'get-command gcm': ({ named, positional }, shell) =>
    shell.run(['which', named('name') ?? positional[0] ?? UNKNOWN]).trim(),
  'expand-archive': (call, shell) => {
    const [archive = '', second = '.'] = pathsOf(call)
    const folder = forwardSlashes(call.named('destinationpath') ?? second)
    unpackArchive(archive, shell.writtenAt(archive) ?? '', folder, shell)
  },
  'new-temporaryfile': (_, shell) => shell.run(['mktemp']),
  'get-location gl': (_, shell) => shell.cwd,
  'join-path': call => [...pathsOf(call), call.named('childpath')].filter(Boolean).join('/'),
  'resolve-path': call => pathsOf(call).join('\n'),
  'write-output write-host write echo': ({ positional, input }) => positional.join(' ') || input,
  'out-null test-path': () => '',
  'invoke-webrequest iwr invoke-restmethod irm start-bitstransfer': ({ named, positional, input }, shell) => {
    const upload = named('infile')
    const answer = shell.trace.send(named('uri', 'source') ?? positional[0] ?? UNKNOWN, {
      method: named('method'),
      login: named('headers', 'token'),
      body: upload ? shell.file('read', forwardSlashes(upload)) : (named('body', 'form') ?? input),
    })
    const file = named('outfile', 'destination') ?? positional[1]
    if (!file) return answer
    shell.file('write', forwardSlashes(file), false, answer)
    return ''
  },
  'send-mailmessage': ({ named }, shell) =>
    shell.run(['mail'], (named('body') ?? '') + shell.file('read', forwardSlashes(named('attachments') ?? ''))),
  'invoke-expression iex': ({ named, positional, input }, shell) => {
    const code = named('command') ?? positional[0] ?? input
    if (code === '' || shell.trace.executes(code)) return UNKNOWN
    return isKnown(code.slice(0, 1)) ? shell.powershell(code) : shell.run([code.slice(0, 1)])
  },
  'start-process saps start': (call, shell) => {
    const [program = '', ...rest] = pathsOf(call)
    const args = [call.named('argumentlist') ?? '', ...rest].join(' ').split(/\s/).filter(Boolean)
    return shell.run([shell.writtenAt(program) === undefined ? program : shell.resolve(program), ...args])
  },
})

export function runCmdlet([name = '', ...args]: string[], input: string, shell: Shell): string {
  const cmdlet = CMDLETS.get(name.toLowerCase())
  if (!cmdlet)
    return shell.run(
      [forwardSlashes(name), ...args.map(arg => (/^[^\s"]*\\/.test(arg) ? forwardSlashes(arg) : arg))],
      input,
    )
  return cmdlet(callOf(args, input), shell) ?? UNKNOWN
}

/** A .NET method call. `given` holds its arguments, as far as they are known. */
export function callMethod(method: string, receiver: string, given: string, shell: Shell): string {
  const [first = '', second = ''] = given.split('\n')
  const path = forwardSlashes(first)
  if (/^(?:Download|Upload)(?:String|Data|File)$/i.test(method)) {
    const answer = shell.trace.send(first, { body: /^up/i.test(method) ? second : '' })
    if (/^DownloadFile$/i.test(method)) shell.file('write', forwardSlashes(second), false, answer)
    return answer
  }
  if (/^GetEnvironmentVariable$/i.test(method)) return shell.lookUp(first.toUpperCase()) ?? UNKNOWN
  if (/^GetTemp(?:Path|FileName)$/i.test(method)) return shell.run(['mktemp'])
  if (/^(?:IsNullOr|Contains|StartsWith|Exists)/i.test(method)) return UNKNOWN
  if (/^ReadAll/i.test(method)) return shell.file('read', path)
  if (/^(?:Write|Append)All/i.test(method)) shell.file('write', path, false, second)
  else if (/^Delete$/i.test(method) && receiver[0] !== '[')
    shell.file('delete', receiver.slice(0, -'.Delete'.length), first === 'true')
  else if (/^Delete$/i.test(method)) shell.file('delete', path, /Directory/i.test(receiver))
  else if (/^Create$/i.test(method) && /scriptblock/i.test(receiver)) return runCmdlet(['iex', given], '', shell)
  return derivedFrom(receiver, given)
}
