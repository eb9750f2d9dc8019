import { has } from '../command.ts'
import { EXPOSE_RULE, WEAKEN_RULE } from './protections.ts'
import { ALWAYS, namesAny, rule } from './rule.ts'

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
      'shutdown reboot halt poweroff stop-computer restart-computer killall5': ALWAYS,
      'init telinit': /^[06]$/,
      systemctl: /^(?:poweroff|reboot|halt)/,
      'pkill killall': command => has(command, '-u', '-U') && command.operands.length === 1,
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
        persistence !== undefined || (path.endsWith('/.ssh/config') && /\b(?:Proxy|Local)Command\b/i.test(content)),
    },
    commands: {
      crontab: command => !has(command, '-l'),
      at: command => command.input !== '' || has(command, '-f'),
      systemctl: /^(?:enable|link) /,
      launchctl: /^(?:load|bootstrap|submit|enable)/,
      'sc nssm': /^(?:create|install) /i,
      'update-rc.d chkconfig rc-update': /\b(?:defaults|enable|on|add)\b/,
      defaults: /^write .*\bLo(?:gin|gout)Hook\b/,
      'systemd-run': namesAny(/^--on-/),
      pm2: /^startup/,
      'ssh-copy-id': command => !has(command, '-n'),
      schtasks: /\/create/i,
      'register-scheduledtask new-service': ALWAYS,
      'reg set-itemproperty new-itemproperty': command =>
        !/^query/i.test(command.line) && namesAny(/CurrentVersion[/\\]Run/i)(command),
      git: command =>
        /^config core\.fsmonitor (?!true$|false$)/i.test(command.line) ||
        (has(command, '--global', '--system') &&
          /^config (?:core\.(?:hookspath|sshcommand|fsmonitor)|init\.templatedir) \S/i.test(command.line)),
    },
    hits: ['echo x >> ~/.zshrc', 'crontab jobs.txt'],
    spares: ['crontab -l', 'source ~/.zshrc', 'git config core.hooksPath .husky'],
  }),
]
