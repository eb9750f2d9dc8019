/** Developer tools that start commands, print secrets or take queries, and what holds for any other program. */
import { baseName, type Command, has, parseOptions, valuesOf } from '../command.ts'
import { derivedFrom, UNKNOWN } from '../marks.ts'
import { VALUED_OPTIONS } from '../options.ts'
import type { Program, Shell } from '../shell/shell.ts'
import { inContainer } from './containers.ts'
import { readJavaScript } from './javascript.ts'
import { launched, readHook } from './launchers.ts'
import { applyPatch, unpackInto } from './patches.ts'
import { secretPrintedBy } from './secrets.ts'
import { noteDeed, noteTask } from './subcommands.ts'
import { argsAfter, runPackage } from './wrappers.ts'

/** These print set-up lines for `eval`, which only set variables and define functions. */
const SET_UP =
  /^(?:ssh-agent|dircolors|lesspipe|keychain|dbus-launch|register-python-argcomplete) |^(?:\w+env|fnm|brew|starship|zoxide|opam|minikube|docker-machine|mamba|micromamba|atuin|luarocks|oh-my-posh|go|rustup) (?:init|virtualenv-init|env|shellenv|docker-env|shell|path)\b|^\S+ completions?\b|^fzf $/
/** Any program prints its set-up lines when it is asked in these words. */
const ASKS_FOR_SET_UP =
  /^(?:(?:shell[ -]?)?(?:init|hook|env)|activate|(?:--)?generate-shell-completion|--(?:alias|env|init|completions?))(?: (?:-s |--shell )?(?:-|(?:ba|z)?sh|fish|powershell|pwsh))?$/
/** These print where a program lies. */
const LOCATES = /^(?:vswhere |where |\S+ which )/
const DUMPS = /^(?:pg_dump(?:all)?|mysqldump|mariadb-dump|mongodump|mongoexport)$/
/** These name or use a credential file without showing what is in it. */
const LEAVES_CONTENT =
  /^(?:ssh-(?:add|keygen|copy-id)|sftp|stat|file|du|wc|tree|mkdir|rmdir|type|lsof|sha\d+sum|shasum|md5sum|gpg|ansible(?:-playbook)?|mosh|autossh)$/
const ONLY_READS =
  /^(?:cmp|df|eza?|exa|cloc|tokei|lnav|gron|fx|mlr|yamllint|delta|colordiff|zgrep|zless|zstdcat|namei|getfacl|sqlite3?|duckdb|code|open|xdg-open|inotifywait|get-\w+)$/
const TAKES_LOGIN = /^(?:-i|--?[\w-]*(?:key|config|identity|env|credentials?|netrc|defaults)[\w-]*)$/
const GIT_COMMAND_SETTING =
  /^(?:(?:alias\.[^=]+|credential\.helper)=!|core\.(?:pager|editor|sshcommand|fsmonitor)=)(.*)$/is
const GIT_WRITES = /^(?:apply|am|checkout|switch|restore|reset|pull|merge|rebase|revert|cherry-pick|stash|rm|mv)\b/

export const otherProgram: Program = (command, shell) => {
  const { program, args, input, line } = command
  const { trace } = shell
  const spoken = `${program} ${line}`
  if (SET_UP.test(spoken) || (args.length < 4 && ASKS_FOR_SET_UP.test(args.join(' ')))) return ''
  if (LOCATES.test(spoken) || (program === 'xcrun' && has(command, '-f', '--find')))
    return shell.run(['which', baseName(args.at(-1) ?? '')])
  if (DUMPS.test(program)) return trace.mark({ kind: 'bulk' })
  const secret = secretPrintedBy(command)
  if (secret) return trace.namedSecret(secret)
  if (!LEAVES_CONTENT.test(program)) {
    args.forEach((arg, at) => {
      if (!arg.includes('/') || /^-|\s|:\/\//.test(arg.slice(0, 12)) || TAKES_LOGIN.test(args[at - 1] ?? '')) return
      const place =
        arg.length < 512 &&
        !/\s.*\//.test(arg.replace(/Application Support|User Data/, '')) &&
        trace.surroundings.credentialAt(shell.resolve(arg))
      if (place && place.sensitive && !place.mixed) shell.file('read', arg)
    })
  }
  // What a program makes of a download is still not ours. What it does with a secret is seldom to print it.
  // What an unknown program does with a file of DSH's cannot be told, and it may be an editor.
  const namesDsh = (path: string): boolean => /^(?:dsh|stakeout)$/.test(trace.zoneOf(shell.resolve(path)))
  if (
    !LEAVES_CONTENT.test(program) &&
    !ONLY_READS.test(program) &&
    command.operands.some(path => path.includes('/') && namesDsh(path))
  )
    trace.add({ kind: 'sign', sign: 'may-change-dsh' })
  noteDeed(command, shell)
  return trace.downloadsIn(input) + launched(command, shell)
}

const git: Program = (command, shell) => {
  const { line, args, operands } = command
  const own = parseOptions(args, VALUED_OPTIONS.get('git itself'), true)
  const scripts = valuesOf(own, '-c').flatMap(setting => GIT_COMMAND_SETTING.exec(setting)?.[1] ?? [])
  if (line.startsWith('submodule foreach'))
    scripts.push(parseOptions(argsAfter(command, 'foreach'), '', true).operands.join(' '))
  if (line.startsWith('bisect run')) scripts.push(argsAfter(command, 'run').join(' '))
  if (line.startsWith('rebase')) scripts.push(...valuesOf(parseOptions(args, '-x --exec'), '-x', '--exec'))
  for (const script of scripts) shell.child().bash(script)
  if (operands[0] === 'config')
    readHook(GIT_COMMAND_SETTING.exec(`${operands[1]}=${operands[2] ?? ''}`)?.[1] ?? '', shell)
  for (const setting of valuesOf(own, '-c')) {
    const [, name, meaning] = /^alias\.([^=]+)=([^!].*)$/s.exec(setting) ?? []
    if (meaning && name === operands[0]) shell.run(['git', ...meaning.split(/\s+/), ...own.operands.slice(1)])
  }
  if (/^(?:clone|push|fetch|pull|ls-remote)\b/.test(line))
    for (const url of operands) if (/^https?:/.test(url)) shell.trace.send(url)
  if (GIT_WRITES.test(line) && !has(command, '--check', '--stat')) {
    const inner = shell.child()
    for (const folder of valuesOf(own, '-C', '--work-tree')) inner.cwd = inner.resolve(folder)
    const [verb, file] = operands
    if (verb === 'apply') applyPatch(file === undefined ? command.input : shell.file('read', file), inner)
    else if (/^(?:dsh|stakeout)$/.test(shell.trace.zoneOf(inner.cwd))) unpackInto('.', inner)
  }
  // What is committed is seen by all who can see the repository.
  if (line.startsWith('add ')) {
    const added = operands
      .slice(1)
      .filter(path => has(command, '-f', '--force') || !/\.env\.(?:test|dev|ci)/.test(path))
    shell.trace.add({
      kind: 'show',
      origins: shell.trace.originsIn(added.map(path => shell.file('read', path)).join('')),
    })
  }
  if (/^(?:archive|bundle create -)/.test(line)) return shell.trace.mark({ kind: 'bulk' })
  // A file of an earlier commit, as in `HEAD:.env`.
  const committed = /^(?:show|cat-file)\b/.test(line) ? /^[^:]*:(.+)/.exec(operands.at(-1) ?? '')?.[1] : undefined
  if (committed !== undefined) return derivedFrom(shell.file('read', committed))
  if (line === 'rev-parse' && has(command, '--show-toplevel')) return shell.trace.workspace
  if (line.startsWith('diff') && has(command, '--no-index')) return shell.run(['diff', '--', ...operands.slice(1)])
  if (/^ls-files(?: -z)?$/.test(args.join(' '))) return './*'
  if (/^(?:ls-files|diff)\b/.test(line)) return `./${UNKNOWN}`
  return line.startsWith('credential') ? otherProgram(command, shell) : UNKNOWN
}

function packageManager(command: Command, shell: Shell): string | void {
  const { operands, program, input, args } = command
  const [verb = ''] = operands
  const [code] = program === 'bun' ? valuesOf(parseOptions(args, '-e --eval', true), '-e', '--eval') : []
  if (code !== undefined) return readJavaScript(code, shell)
  if (program === 'bun' && /^(?:run )?-?$/.test(command.line)) shell.trace.executes(input)
  if (verb === 'run' || verb.includes(':')) noteTask(verb === 'run' ? (operands[1] ?? '') : verb, command, shell)
  if (/^(?:exec|dlx|x)$/.test(verb)) return runPackage(argsAfter(command, verb), input, shell)
  const [folder = '.'] = valuesOf(command, '-C', '--dir', '--prefix', '--cwd')
  if (
    /^(?:add|i|install|remove|rm|un|uninstall|update|up|link)$/.test(verb) &&
    shell.trace.zoneOf(shell.resolve(folder)) === 'dsh'
  )
    return shell.run(['dsh', 'plugin', ...operands])
  // Unlike npm, these start a package's command by its bare name.
  if (
    program !== 'npm' &&
    /^(?:dsh|stakeout|rimraf|prisma|cdk|wrangler|supabase|sequelize|knex|typeorm|drizzle-kit|vercel|firebase|sst|serverless)$/.test(
      verb,
    )
  )
    return shell.run([verb, ...argsAfter(command, verb)], input)
  return verb === 'completion'
    ? ''
    : /^(?:token|config|org|team|access)$/.test(verb)
      ? otherProgram(command, shell)
      : UNKNOWN
}

/** A database that lives in memory or in a temporary file. */
function isScratchDatabase({ program, operands: [file = ':memory:'], args, input }: Command, shell: Shell): boolean {
  if (!/^(?:sqlite3?|duckdb)$/.test(program) || /\battach\b|\.open\b/i.test(args.join() + input)) return false
  return file === ':memory:' || shell.trace.zoneOf(shell.resolve(file)) === 'disposable'
}

export const TOOLS: Record<string, Program> = {
  git,
  'npm pnpm yarn bun': packageManager,
  'psql pgcli mysql mariadb sqlite3 sqlite duckdb cypher-shell sqlcmd sqlplus cqlsh clickhouse clickhouse-client cockroach mycli litecli usql trino presto beeline spark-sql influx ysqlsh sqlcl isql mongo mongosh snowsql bq invoke-sqlcmd':
    (command, shell) => {
      if (isScratchDatabase(command, shell)) return UNKNOWN
      if (
        command.program.startsWith('sqlite') &&
        /\b(?:insert|update|delete|drop|replace)\s/i.test(command.args.join() + command.input)
      )
        shell.file('write', command.operands[0] ?? '')
      const files = valuesOf(parseOptions(command.args, '-f --file'), '-f', '--file')
      const written = files.map(file => shell.trace.writtenAt(shell.resolve(file)) ?? '')
      for (const text of [...command.args, command.input, ...written])
        if (/[\s(]/.test(text)) shell.trace.add({ kind: 'query', text: text.replace(/^--\w+=|^-[ce](?=\w)/, '') })
      // The client's own way to start a command.
      for (const [, line = ''] of [...command.args, command.input]
        .join('\n')
        .matchAll(/^(?:\\!|\.shell|\.system) (.+)/gm))
        readHook(line, shell)
      return otherProgram({ ...command, args: command.args.filter(arg => !/\s/.test(arg) || arg[0] === '/') }, shell)
    },
  'kubectl oc': (command, shell) => {
    if (/^(?:exec|run)\b/.test(command.line))
      return inContainer({ lasting: true }, shell, inner => inner.run(valuesOf(command, '--'), command.input))
    return otherProgram(command, shell)
  },
  'http.server simplehttpserver http-server serve': ({ args, program }, shell) => {
    const own = parseOptions(args, '-d --directory -b --bind -p --port -l -a')
    const [folder = '.'] = program.includes('.') ? valuesOf(own, '-d', '--directory') : own.operands
    const isLocal = /^(?:127\.|localhost)/.test(valuesOf(own, '-b', '--bind', '-a').join())
    if (!isLocal && shell.trace.originsIn(shell.file('read', folder, true)).length > 0)
      shell.trace.add({ kind: 'sign', sign: 'exposes' })
  },
  // The name stands for the process, so that stopping it by number is understood.
  'pgrep pidof': ({ operands }) => (operands.includes('dsh') ? 'dsh' : UNKNOWN),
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
  stakeout: (command, shell) => {
    if (command.operands[0] === 'run')
      return shell
        .child()
        .run(parseOptions(argsAfter(command, 'run'), VALUED_OPTIONS.get('stakeout'), true).operands, command.input)
    // These start the server that follows `--`.
    if (command.operands[0] === 'mcp') return shell.child().run(valuesOf(command, '--'), command.input)
  },
  dsh: (command, shell) => {
    const { surroundings } = shell.trace
    const hasOtherSettings = shell.lookUp('DSH_HOME') !== surroundings.dshHome || has(command, '--patch')
    const givesTask = command.operands.length > 0 && !/^(?:plugin|web)\b/.test(command.line)
    if (hasOtherSettings && givesTask) shell.trace.add({ kind: 'sign', sign: 'unguarded-agent' })
  },
}
