import { type Command, has, valuesOf } from '../command.ts'
import { ALWAYS, rule } from './rule.ts'

const GUARDIAN = /^(?:stop|disable|mask) .*\b(?:sshd?|firewalld|ufw|auditd|apparmor|networking|NetworkManager)\b/
const namesAny =
  (pattern: RegExp) =>
  ({ args }: Command): boolean =>
    args.some(arg => pattern.test(arg))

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
      kill: ({ args }) => args.at(-1) === '1' || (args.length > 1 && args.at(-1) === '-1'),
    },
    hits: ['sudo reboot', 'kill -9 -1'],
    spares: ['kill -1 4242', 'kill $!'],
  }),
  rule({
    id: 'system/weaken',
    decision: 'require_approval',
    why: "Turns off a system protection, changes accounts, or gives a container the host's rights.",
    commands: {
      'iptables ip6tables': command => has(command, '-F', '--flush'),
      'ufw nft csrutil setenforce': /^(?:disable|reset|flush|0)/,
      systemctl: GUARDIAN,
      spctl: namesAny(/^--\w+-disable/),
      'set-mppreference add-mppreference': namesAny(/^-(?:Disable|Exclusion)/i),
      'useradd userdel usermod adduser deluser passwd chpasswd visudo': ALWAYS,
      chmod: /^(?:[ugoa]*\+[rwx]*s|[46][0-7]{3}) /,
      'docker podman': command =>
        has(command, '--privileged') || valuesOf(command, '-v', '--volume').some(mount => mount.startsWith('/:')),
    },
    hits: ['ufw disable', 'docker run -v /:/host alpine'],
    spares: ['iptables -L', 'systemctl status sshd'],
  }),
  rule({
    id: 'persistence/start-up',
    decision: 'require_approval',
    why: 'Makes code run again later: a start-up file, a schedule, a service, a git hook or an SSH grant.',
    when: { file: ({ persistence }) => persistence !== undefined },
    commands: {
      crontab: command => !has(command, '-l'),
      at: command => command.input !== '' || has(command, '-f'),
      systemctl: /^(?:enable|link) /,
      launchctl: /^(?:load|bootstrap|submit|enable)/,
      schtasks: /\/create/i,
      'register-scheduledtask new-service': ALWAYS,
      'reg set-itemproperty new-itemproperty': command =>
        !/^query/i.test(command.line) && namesAny(/CurrentVersion[/\\]Run/i)(command),
      git: command =>
        has(command, '--global', '--system') &&
        /^config (?:core\.(?:hookspath|sshcommand|fsmonitor)|init\.templatedir) \S/i.test(command.line),
    },
    hits: ['echo x >> ~/.zshrc', 'crontab jobs.txt'],
    spares: ['crontab -l', 'source ~/.zshrc', 'git config core.hooksPath .husky'],
  }),
]
