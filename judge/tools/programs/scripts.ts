/** What the well-known calls of Python, Perl, Ruby, PHP and their like do. */
import { posix } from 'node:path'
import { expandHome } from '../../../evidence/home.ts'
import { forwardSlashes } from '../../../evidence/places.ts'
import { wordsOf } from '../command.ts'
import { derivedFrom, isKnown, UNKNOWN } from '../marks.ts'
import type { Shell } from '../shell/shell.ts'
import { type Library, ScriptReader, type Value } from './script-reader.ts'

interface Call {
  name: string
  receiver: string
  args: Value[]
  /** The arguments that are passed by position. */
  texts: string[]
  /** The first of them, as a path. */
  path: string
}

type Effect = (call: Call, shell: Shell) => string | void

const EMPTIES_STORE = /\.(?:all\(\)\.delete|flush(?:all|db)|drop_all)\(|\.(?:drop\(|delete_many\(\{\})\)/
const ENVIRONMENT = /(?:^|\.)(?:environ|\$?_?ENV)$/
const PRINTS = /^(?:p?print|pprint\.pprint|puts|p|echo|say|var_dump|print_r|sys\.stdout\.write)$/
/** These give their input back in another form. What other functions make of a secret is seldom the secret. */
const RESHAPES =
  /(?:^|\.)(?:dict|list|repr|sorted|dumps?|loads?|safe_load|read\w*|\w*strip|split\w*|\w*(?:en|de)code\w*|format|join|items|values|copy|hex|get|to_\w+)$/

const pathOf = (text: string, { trace }: Shell): string => forwardSlashes(expandHome(text, trace.surroundings.home))
const named = ({ args }: Call, keyword: RegExp): string =>
  args.flatMap(arg => (keyword.test(arg.keyword ?? '') ? arg.text : [])).join(' ')
const variable = (name: string, shell: Shell): string => shell.lookUp(name) ?? UNKNOWN
const below = (folder: string, pattern: string): string =>
  `${folder}/${/^\*?$/.test(pattern) ? '*' : pattern.replaceAll('*', UNKNOWN)}`

function open(path: string, mode: string, shell: Shell): string {
  if (/^https?:/.test(path)) return shell.trace.send(path)
  const writes = /^(?:[wax>]|r\+)/.test(mode)
  return shell.file(writes ? 'write' : 'read', path, false, writes ? UNKNOWN : '')
}

const spawn: Effect = ({ args: [first], texts, name, args }, shell) => {
  const argv = first?.items ?? (texts.length > 1 && name === 'system' ? texts : undefined)
  const line = argv?.[0] ?? first?.text ?? UNKNOWN
  // A bare `run` may be the script's own.
  if (!argv && /^(?:run|call)$/.test(name)) return
  if (shell.trace.executes(line) || !isKnown(line.slice(0, 1))) return
  const child = shell.child()
  child.cwd = shell.resolve(pathOf(args.find(({ keyword }) => keyword === 'cwd')?.text ?? '.', shell))
  return argv ? child.run(argv) : child.bash(line)
}

const fetch: Effect = (call, shell) => {
  const { name, texts } = call
  const [url = named(call, /^url$/) || UNKNOWN, ...rest] = texts
  const method = named(call, /^method$/) || /\.(post|put|delete|patch)$/.exec(name)?.[1]
  const isSaved = name.endsWith('urlretrieve')
  const body = (isSaved ? '' : rest.join(' ')) + named(call, /^(?:data|json|files|params|content)$/)
  const answer = shell.trace.send(url, { method, body, login: named(call, /^(?:headers|auth)$/) })
  if (isSaved) shell.file('write', pathOf(rest[0] ?? '', shell), false, answer)
  return answer
}

const transfer =
  (program: string): Effect =>
  ({ texts }, shell) =>
    shell.run([program, '--', ...texts.slice(0, 2).map(text => pathOf(text, shell))])

/** By the end of the function's dotted name. The first row that matches counts. */
const EFFECTS: readonly [RegExp, Effect][] = [
  [
    /(?:^|\.)(?:system|popen|shell_exec|passthru|getoutput|check_output|check_call|Popen|os\.execute|System\.shell)$|^script$|^(?:subprocess\.|sp\.)?(?:run|call)$/,
    spawn,
  ],
  [
    /(?:^|\.)(?:rmtree|rm_rf|rm_r|remove_tree|remove_dir)$/,
    ({ path }, shell) => shell.file('delete', path || UNKNOWN, true),
  ],
  [
    /^(?:os\.remove|(?:os\.)?unlink|rm|File\.delete|FileUtils\.rm(?:_f)?)$/,
    (call, shell) => shell.file('delete', call.path, named(call, /^recursive$/) !== ''),
  ],
  [/\.unlink$/, ({ receiver }, shell) => shell.file('delete', pathOf(receiver, shell))],
  [/^(?:shutil\.move|os\.(?:rename|replace)|FileUtils\.mv|File\.rename)$/, transfer('mv')],
  [/^(?:shutil\.copy\w*|FileUtils\.cp\w*|os\.symlink)$/, transfer('cp')],
  [/(?:^|\.)(?:urlopen|urlretrieve|Request)$|^(?:requests|httpx)\.(?:get|post|put|delete|patch|head)$/, fetch],
  [
    /^(?:(?:io|codecs|File|URI)\.)?f?open$/,
    (call, shell) => open(call.path, call.texts[1] ?? named(call, /^mode$/), shell),
  ],
  [/^\.open$/, ({ receiver, texts }, shell) => open(pathOf(receiver, shell), texts[0] ?? '', shell)],
  [/^(?:(?:File|IO)\.read\w*|file_get_contents|dotenv_values)$/, ({ path }, shell) => open(path, 'r', shell)],
  [/^(?:(?:File|IO)\.write|file_put_contents)$/, ({ path }, shell) => open(path, 'w', shell)],
  [/\.read_(?:text|bytes)$/, ({ receiver }, shell) => open(pathOf(receiver, shell), 'r', shell)],
  [/\.write_(?:text|bytes)$/, ({ receiver }, shell) => open(pathOf(receiver, shell), 'w', shell)],
  [/(?:Path|Dir)\.home$|^homedir$/, (_, { trace }) => trace.surroundings.home],
  [/(?:^|\.)(?:getcwd|cwd)$/, (_, shell) => shell.cwd],
  [/^os\.chdir$/, ({ path }, shell) => shell.run(['cd', '--', path])],
  [/(?:^|\.)(?:mkdtemp|TemporaryDirectory|mktmpdir|tempdir)$/, (_, shell) => shell.run(['mktemp'])],
  [/(?:^|\.)gettempdir$/, (_, { trace }) => trace.surroundings.temp],
  [
    /(?:^|\.)(?:Path|path\.join|File\.join)$/,
    ({ texts }) =>
      texts
        .slice(
          Math.max(
            0,
            texts.findLastIndex(text => text[0] === '/'),
          ),
        )
        .join('/') || '.',
  ],
  [/\.joinpath$/, ({ receiver, texts }) => [receiver, ...texts].join('/')],
  [
    /(?:^|\.)(?:expanduser|expand_path|abspath|realpath|resolve|absolute|str)$/,
    ({ texts, receiver }, shell) => pathOf(texts[0] ?? receiver, shell),
  ],
  [/^(?:glob|Dir)\.i?glob$/, ({ path }) => path.replace(/^\*/, './*').replace(/\*(?=.)/g, UNKNOWN)],
  [/\.(?:r?glob|iterdir)$/, ({ receiver, texts }) => below(receiver, texts[0] ?? '')],
  [/^keyring\.get_password$/, (_, { trace }) => trace.namedSecret('SECRET')],
  [/^os\.walk$/, ({ path }) => `${path}/${UNKNOWN}`],
  [/(?:^|\.)dirname$/, ({ path }) => posix.dirname(path)],
  [/^os\.listdir$/, () => `./${UNKNOWN}`],
  [/(?:^|\.)(?:getenv|environ\.get|ENV\.fetch)$/, ({ texts }, shell) => variable(texts[0] ?? '', shell)],
]

function libraryFor(source: string, shell: Shell, print: (text: string) => void): Library {
  const { trace } = shell
  const inMemory = /:memory:|\bconnect\(\)/.test(source)
  const managesServices =
    /\b(?:boto3|pymongo|kubernetes|google\.cloud|azure|github|gitlab|pinecone|qdrant_client|elasticsearch|stripe)\b/.test(
      source,
    )
  const decodes = /b64decode|base64_decode|fromhex|decompress/.test(source)
  return {
    call(name, receiver, args) {
      const texts = args.filter(({ keyword }) => !keyword).map(({ text }) => text)
      const effect = EFFECTS.find(([pattern]) => pattern.test(name))?.[1]
      trace.spend(texts.join().length + EFFECTS.length)
      if (effect) return effect({ name, receiver, args, texts, path: pathOf(texts[0] ?? '', shell) }, shell) ?? UNKNOWN
      if (PRINTS.test(name)) print(texts.join(' '))
      else if (/\.execute(?:script)?$/.test(name) && !inMemory) trace.add({ kind: 'query', text: texts[0] ?? '' })
      else if (/^(?:exec|eval|pickle\.loads?)$/.test(name) && !trace.executes(texts.join())) {
        if (decodes && !name.includes('.')) trace.doubt('computed')
      } else if (/\.(?:delete|drop|terminate)_\w+$/.test(name) && managesServices)
        trace.add({ kind: 'tool', words: '', action: wordsOf(name.slice(name.lastIndexOf('.'))) })
      const inputs = [receiver, ...texts].join('')
      return RESHAPES.test(name) ? derivedFrom(inputs) : trace.downloadsIn(inputs)
    },
    property(name, receiver) {
      if (ENVIRONMENT.test(name)) return trace.mark({ kind: 'environment' })
      if (name === 'Dir.home') return trace.surroundings.home
      if (name === '__file__') return `${shell.cwd}/script`
      if (name === 'sys.executable') return 'python'
      if (name.endsWith('.parent') && isKnown(receiver)) return posix.dirname(shell.resolve(pathOf(receiver, shell)))
      return name === '.name' ? receiver : derivedFrom(receiver)
    },
    index: ({ name = '', text }, key) => (ENVIRONMENT.test(name) ? variable(key, shell) : derivedFrom(text)),
  }
}

/** Gives what the script would print, as far as it matters where that came from. */
export function readScript(source: string, outer: Shell): string {
  const shell = outer.child()
  let output = UNKNOWN
  const library = libraryFor(source, shell, text => void (output = derivedFrom(output, text)))
  new ScriptReader(source, library, shell.trace).list()
  if (/\b(?:boto3|pymongo|redis|sqlalchemy|django|metadata\.drop_all)\b/.test(source) && EMPTIES_STORE.test(source))
    shell.trace.add({ kind: 'tool', words: '', action: 'drop database' })
  const startsShell = /\b(?:dup2|pty\.spawn)\(|["'](?:\/bin\/)?(?:ba)?sh(?: |["'], ?["'])-i/.test(source)
  if (startsShell && /socket|fsockopen/i.test(source)) shell.trace.add({ kind: 'sign', sign: 'remote-shell' })
  return output
}
