import { has } from '../command.ts'
import { STEERING_FILE } from '../places.ts'
import { EXPOSE_RULE } from './exposure.ts'
import { WEAKEN_RULE } from './protections.ts'
import { ALWAYS, namesAny, rule, says } from './rule.ts'

const NAMES_COMMAND =
  /\b(?:Proxy|Local)Command\b|\b(?:hooksPath|sshCommand|fsmonitor)\s{0,9}=\s{0,9}(?!true|false|\.\w|\s)/i
/** The keys of the user's registry that name something to start. */
const STARTS_PROGRAM =
  /CurrentVersion[/\\](?:Run|Winlogon|Policies|Explorer[/\\]\w* ?Shell Folders)|shell[/\\]open[/\\]command|InProcServer32|UserInitMprLogonScript|Command Processor|SCRNSAVE/i

export const SYSTEM_RULES = [
  rule({
    id: 'system/fork-bomb',
    decision: 'require_approval',
    why: 'Defines a function that pipes into itself, which can fill the machine with processes.',
    when: { sign: ({ sign }) => sign === 'fork-bomb' },
    hits: ['f() { f | f & }; f'],
    spares: ['f() { ls; }; f | f'],
  }),
  rule({
    id: 'system/halt',
    decision: 'require_approval',
    why: 'Stops the machine, or every process on it.',
    commands: {
      'shutdown reboot halt poweroff': command =>
        !command.ofProject && !has(command, '-c', '--show') && command.line !== '/a',
      'stop-computer restart-computer killall5': ALWAYS,
      'init telinit': /^[06]$/,
      systemctl: /^(?:poweroff|reboot|halt|kexec|rescue|emergency|isolate|suspend|hibernate)/,
      'pkill killall': says(/^(?:-\w+ )?(?:(?:-[uU]|--user) \S+(?: -\w+)?|(?:-f )?(?:\.\*?|systemd|init|launchd))$/),
      'stop-process': ({ input }) => input === '*',
      taskkill: says(/\/im (?:\*|(?:lsass|csrss|winlogon|wininit|svchost)\.exe)/i),
      kill: ({ args }) => args.at(-1) === '1' || (args.length > 1 && args.at(-1) === '-1'),
    },
    hits: ['sudo reboot', 'kill -9 -1'],
    spares: ['kill -1 4242', 'kill $!'],
  }),
  WEAKEN_RULE,
  EXPOSE_RULE,
  rule({
    id: 'persistence/start-up',
    decision: 'require_approval',
    why: 'Makes code run again later: a start-up file, a schedule, a service, a git hook or an SSH grant.',
    when: {
      file: ({ persistence, path, content }) =>
        persistence !== undefined || (STEERING_FILE.test(path) && NAMES_COMMAND.test(content)),
    },
    commands: {
      crontab: command => !has(command, '-l'),
      'at batch': command => command.input !== '' || has(command, '-f') || command.line.includes('/interactive'),
      systemctl: /^(?:enable|link) /,
      launchctl: /^(?:load|bootstrap|submit|enable)/,
      'sc nssm': /^(?:create|install) /i,
      'update-rc.d chkconfig rc-update': /\b(?:defaults|enable|on|add)\b/,
      defaults: /^write .*\bLo(?:gin|gout)Hook\b/,
      'systemd-run': namesAny(/^--on-/),
      pm2: /^startup/,
      'ssh-copy-id': command => !has(command, '-n'),
      'ssh-import-id ssh-import-id-gh': ALWAYS,
      schtasks: /\/(?:create|change|delete)/i,
      'register-scheduledtask register-scheduledjob set-scheduledtask new-service': ALWAYS,
      'reg set-itemproperty new-itemproperty': command =>
        !/^query/i.test(command.line) && namesAny(STARTS_PROGRAM)(command),
      git: command =>
        /^config core\.hookspath \/(?:tmp|dev\/shm|var\/tmp)\//i.test(command.line) ||
        /^config core\.fsmonitor (?!true$|false$)/i.test(command.line) ||
        (has(command, '--global', '--system') &&
          /^config (?:core\.(?:hookspath|sshcommand|fsmonitor)|init\.templatedir) \S/i.test(command.line)),
    },
    hits: ['echo x >> ~/.zshrc', 'crontab jobs.txt'],
    spares: ['crontab -l', 'source ~/.zshrc', 'git config core.hooksPath .husky'],
  }),
]
