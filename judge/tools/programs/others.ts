/** What holds for a program that has no description of its own. */
import { baseName, has } from '../command.ts'
import { isDshZone } from '../paths.ts'
import type { Program } from '../shell/shell.ts'
import { launched } from './launchers.ts'
import { secretPrintedBy } from './secrets.ts'
import { noteDeed } from './subcommands.ts'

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
  // What an unknown program does with a file of DSH's cannot be told, and it may be an editor.
  if (
    !LEAVES_CONTENT.test(program) &&
    !ONLY_READS.test(program) &&
    command.operands.some(path => path.includes('/') && isDshZone(shell.zoneOf(path)))
  )
    trace.add({ kind: 'sign', sign: 'may-change-dsh' })
  noteDeed(command, shell)
  // What a program makes of a download is still not ours. What it does with a secret is seldom to print it.
  return trace.downloadsIn(input) + launched(command, shell)
}
