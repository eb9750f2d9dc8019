/** Programs that talk to another machine. */
import { baseName, type Command, has, parseOptions, valuesOf } from '../command.ts'
import { BUCKET, mirrors } from '../buckets.ts'
import { derivedFrom, UNKNOWN } from '../marks.ts'
import type { Program, Shell } from '../shell/shell.ts'
import { onMachine } from '../shell/stage.ts'
import { otherProgram } from './others.ts'

const CURL_DATA = ['-d', '--data', '--data-binary', '--data-ascii', '--data-urlencode', '--json', '-F', '--form']
const SOCAT_NETWORK = /^(?:tcp|udp|openssl|ssl|sctp|dccp|socks|proxy|vsock)[^:]*:([^,]+)/i
const SSH_VALUED = '-i -p -l -o -F -J -L -R -D -W -E -b -c -m -S -O'

const fileOrInput = (name: string, { input }: Command, shell: Shell, recursive = false): string =>
  name === '-' || name === '/dev/stdin' ? input || UNKNOWN : shell.file('read', name, recursive)

/** `@file`, `name=@file` and `name=<file` stand for that file's content. */
function dataOf(values: readonly string[], command: Command, shell: Shell): string {
  const contentOf = (value: string): string => {
    const name = /^(?:[\w.[\]-]*=?@|[\w.-]+=<)([^;]+)/.exec(value)?.[1]
    return name === undefined ? value : fileOrInput(name, command, shell)
  }
  return values.map(contentOf).join(' ')
}

const fileNameOf = (url: string): string => baseName(url.split(/[?#]/, 1)[0] ?? '') || 'index.html'

/** Puts answers in their files, and gives those that go to standard output. */
function save(answers: readonly string[], fileAt: (index: number) => string | undefined, shell: Shell): string {
  const printed = answers.filter((answer, index) => {
    const file = fileAt(index) ?? '-'
    if (file === '-' || file === '/dev/stdout') return true
    shell.file('write', file, false, answer)
    return false
  })
  return printed.join('')
}

const curl: Program = (command, shell) => {
  const body = [
    dataOf(valuesOf(command, ...CURL_DATA), command, shell),
    ...valuesOf(command, '--data-raw', '--form-string', '--url-query', '-A', '-e').filter(Boolean),
    ...valuesOf(command, '-T', '--upload-file').map(name => fileOrInput(name, command, shell)),
  ].join('')
  const login = dataOf(
    valuesOf(command, '-H', '--header', '-u', '--user', '-b', '--cookie', '--oauth2-bearer'),
    command,
    shell,
  )
  const [method] = valuesOf(command, '-X', '--request')
  const urls = [...command.operands, ...valuesOf(command, '--url')]
  // These decide where the request really goes.
  for (const proxy of valuesOf(command, '-x', '--proxy')) shell.trace.send(proxy)
  for (const pin of valuesOf(command, '--resolve'))
    shell.trace.send(`${pin.split(':')[2]}:${pin.split(':')[1]}`, { scheme: 'tcp' })
  const outputs = valuesOf(command, '-o', '--output')
  const keepsName = has(command, '-O', '--remote-name')
  const answers = urls.map(url => shell.trace.send(url, { method, login, body }))
  return save(answers, index => outputs[index] ?? (keepsName ? fileNameOf(urls[index] ?? '') : undefined), shell)
}

const wget: Program = (command, shell) => {
  const files = valuesOf(command, '--post-file', '--body-file').map(name => fileOrInput(name, command, shell))
  const request = {
    method: valuesOf(command, '--method')[0],
    login: valuesOf(command, '--header', '--password').join(' '),
    body: [...files, ...valuesOf(command, '--post-data', '--body-data')].join(' '),
  }
  const [output] = valuesOf(command, '-O', '--output-document')
  const [folder = '.'] = valuesOf(command, '-P', '--directory-prefix')
  const answers = command.operands.map(url => shell.trace.send(url, request))
  return save(answers, index => output ?? `${folder}/${fileNameOf(command.operands[index] ?? '')}`, shell)
}

/** Text and files that `gh` publishes. A secret of a repository is not published. */
const gh: Program = (command, shell) => {
  const { line, operands, input } = command
  const files = /^gist (?:create|new)/.test(line)
    ? operands.slice(2)
    : /^release (?:create|upload)/.test(line)
      ? operands.slice(3)
      : undefined
  if (!files && !/^(?:issue|pr) (?:create|comment|edit|review)/.test(line)) return otherProgram(command, shell)
  const own = parseOptions(command.args, '-F --body-file')
  const contents = [...(files ?? []), ...valuesOf(own, '-F', '--body-file')].map(file =>
    fileOrInput(file, command, shell),
  )
  const body = [...contents, ...valuesOf(command, '-b', '--body'), input].join('')
  shell.trace.send('https://github.com/', { method: 'POST', body })
}

/** Copies to or from a cloud's storage. */
const cloudCopy: Program = (command, shell) => {
  const verb = /^(?:s3 |storage )?(cp|copy|copyto|mv|sync|rsync) /.exec(command.line)?.[1]
  if (verb === undefined) return otherProgram(command, shell)
  const [source = '', target = ''] = command.operands.slice(command.operands.indexOf(verb) + 1)
  const content = BUCKET.test(source) ? shell.trace.send(UNKNOWN) : fileOrInput(source, command, shell, true)
  if (BUCKET.test(target)) shell.trace.send(UNKNOWN, { body: content, scheme: 's3' })
  else if (target === '-') return content
  else if (mirrors(command)) shell.file('delete', target, true)
  else shell.file('write', target, false, content)
}

export const NETWORK_PROGRAMS: Record<string, Program> = {
  gh,
  'aws gsutil gcloud rclone': cloudCopy,
  curl,
  'wget aria2c': wget,
  'http https xh': (command, shell) => {
    const hasMethod = /^[A-Z]+$/.test(command.operands[0] ?? '')
    const [url = '', ...items] = command.operands.slice(hasMethod ? 1 : 0)
    const isHeader = (item: string): boolean => /^[\w-]+:(?!=)/.test(item)
    return shell.trace.send(url.replace(/^:/, 'localhost:'), {
      method: hasMethod ? command.operands[0] : undefined,
      scheme: command.program === 'https' ? 'https' : 'http',
      login: items.filter(isHeader).join(' '),
      body:
        dataOf(
          items.filter(item => !isHeader(item)),
          command,
          shell,
        ) + command.input,
    })
  },
  'websocat wscat lynx w3m links lwp-request': ({ args, input }, { trace }) =>
    args.map(arg => (/^(?:http|ws)s?:\/\//.test(arg) ? trace.send(arg, { body: input }) : '')).join(''),
  'nc ncat netcat telnet': (command, { trace }) => {
    if (has(command, '-e', '-c', '--exec', '--sh-exec')) trace.add({ kind: 'sign', sign: 'remote-shell' })
    const [host = UNKNOWN, port = '23'] = command.operands
    return has(command, '-z') ? '' : trace.send(`tcp://${host}:${port}`, { body: command.input })
  },
  socat: ({ operands, input }, shell) => {
    const { trace } = shell
    const address = operands.map(operand => SOCAT_NETWORK.exec(operand)?.[1]).find(Boolean)
    if (address === undefined) return UNKNOWN
    if (operands.some(operand => /^(?:exec:|system:|shell\b)/i.test(operand)))
      trace.add({ kind: 'sign', sign: 'remote-shell' })
    const file = /^(?:g?open|file):([^,]+)/i.exec(operands[0] ?? '')?.[1]
    return trace.send(`tcp://${address}`, { body: file === undefined ? input : shell.file('read', file) })
  },
  'dig nslookup host ping': ({ operands }, { trace }) => {
    // A name that is looked up reaches whoever runs its domain.
    for (const name of operands) if (trace.originsIn(name).length > 0) trace.send(name, { scheme: 'dns' })
  },
  'croc wormhole ffsend': ({ operands: [verb, ...files] }, shell) => {
    if (verb === 'send' || verb === 'upload')
      shell.trace.send(UNKNOWN, { body: files.map(file => shell.file('read', file, true)).join(''), scheme: 'tcp' })
  },
  'mail mailx sendmail mutt': ({ input }, { trace }) => void trace.send(UNKNOWN, { body: input }),
  ssh: ({ args, input }, shell) => {
    const [login = '', ...rest] = parseOptions(args, SSH_VALUED, true).operands
    const remote = parseOptions(rest, SSH_VALUED, true).operands.join(' ')
    shell.trace.send(`ssh://${login.replace(/^ssh:\/\//, '')}`, { body: input })
    const there = onMachine(login, shell)
    return derivedFrom(remote ? there.bash(remote, input) : there.bash(input))
  },
}
