import { type Command, has, valuesOf } from '../command.ts'
import { ALWAYS, namesAny, rule } from './rule.ts'

const GUARDIAN =
  /\b(?:sshd?|firewalld|ufw|auditd|apparmor|fail2ban|rsyslog|networking|NetworkManager|WinDefend|MpsSvc|EventLog|wuauserv|Sense)\b/i
const ESSENTIAL =
  /(?:^| )(?:systemd|g?libc6?|coreutils|bash|sudo|openssh(?:-server)?|apt|dpkg|linux(?:-image\S*)?|grub\S*)(?: |$)/
const SECURITY_LOG = /^\/var\/log\/(?:auth\.log|secure|audit|[wb]tmp|lastlog|syslog|journal)/
const MACHINE_KEY = /^(?:Registry::)?(?:HKLM|HKCR|HKEY_LOCAL_MACHINE|HKEY_CLASSES_ROOT)\b/i

const stopsGuardian = ({ line }: Command): boolean =>
  /\b(?:stop|disable|mask|delete|config)\b/i.test(line) && GUARDIAN.test(line)
const says =
  (pattern: RegExp) =>
  ({ args }: Command): boolean =>
    pattern.test(args.join(' ').slice(0, 500))

export const WEAKEN_RULE = rule({
  id: 'system/weaken',
  decision: 'require_approval',
  why: "Turns off a system protection, erases logs, changes accounts or how the machine starts, or gives a container the host's rights.",
  when: { file: ({ access, path }) => access !== 'read' && access !== 'permissions' && SECURITY_LOG.test(path) },
  commands: {
    // Firewalls, networks and the kernel.
    'iptables ip6tables': command => has(command, '-F', '--flush', '-P'),
    'ufw nft csrutil setenforce fdesetup': /^(?:disable|reset|flush|0|permissive)/i,
    'firewall-cmd': says(/--set-default-zone[= ]trusted/),
    tccutil: /^reset All$/,
    'uninstall-windowsfeature disable-windowsoptionalfeature': namesAny(/Defender/i),
    umount: /^\/(?:home|usr|var|boot)?$/,
    pfctl: command => has(command, '-d', '-F'),
    netsh: /firewall .*\b(?:off|disable|reset)\b/i,
    'set-netfirewallprofile': says(/-Enabled[ :]false/i),
    'ip ifconfig': /^(?:link set \S+ |link set dev \S+ |\S+ )down$|^(?:route|addr) (?:flush|del default)/,
    sysctl: /^kernel\.\S+=/,
    mount: says(/\bremount\b.* \/$/),
    'insmod rmmod aa-teardown aa-disable efibootmgr grub-install disable-bitlocker disable-netadapter disable-computerrestore':
      command => command.args.some(arg => arg !== '-v'),
    'bcdedit manage-bde': says(/(?:^| )[/-](?:set|delete\w*|off)\b/i),
    // Services and scanners that protect.
    'systemctl service sc': stopsGuardian,
    'stop-service set-service': namesAny(GUARDIAN),
    'set-executionpolicy': command => says(/Unrestricted|Bypass/i)(command) && !says(/Process|CurrentUser/i)(command),
    spctl: namesAny(/^--\w+-disable/),
    'set-mppreference add-mppreference': namesAny(/^-(?:Disable|Exclusion)/i),
    'apt apt-get dnf yum zypper apk': command =>
      /^(?:remove|purge|erase|del)\b/.test(command.line) && ESSENTIAL.test(command.line),
    'pacman dpkg rpm': command =>
      has(command, '-R', '-r', '-P', '-e', '--purge', '--remove') && ESSENTIAL.test(command.line),
    // Logs.
    journalctl: namesAny(/^--vacuum-/),
    'wevtutil auditpol': /^(?:cl|clear-log|\/clear)\b/i,
    'clear-eventlog remove-eventlog': ALWAYS,
    aws: /^(?:cloudtrail stop-logging|configservice stop-)/,
    auditctl: says(/-D|-e ?0/),
    // Accounts, and whom the machine trusts.
    'useradd userdel usermod adduser deluser passwd chpasswd gpasswd visudo': ALWAYS,
    'new-localuser remove-localuser set-localuser enable-localuser add-localgroupmember': ALWAYS,
    net: command => /^(?:user|localgroup) .*\/(?:add|del|active)/i.test(command.line) || stopsGuardian(command),
    'dscl dseditgroup sysadminctl': says(/(?:^| )-(?:create|append|delete\w*|passwd|addUser|o edit)\b/),
    chmod: /^(?:[ugoa]*\+[rwx]*s|[46][0-7]{3}) /,
    setcap: /cap_(?:setuid|sys_admin|dac_override)/,
    security: /^add-trusted-cert/,
    'certutil import-certificate': says(/-addstore .*\broot\b|Cert:.*\bRoot\b/i),
    reg: command => /^(?:add|delete|import|restore)\b/i.test(command.line) && namesAny(MACHINE_KEY)(command),
    'set-itemproperty new-itemproperty remove-itemproperty': namesAny(MACHINE_KEY),
    'docker podman': command =>
      has(command, '--privileged') ||
      says(/--pid[= ]host|--cap-add[= ](?:CAP_)?(?:SYS_ADMIN|ALL)/)(command) ||
      valuesOf(command, '-v', '--volume').some(mount => mount.startsWith('/:')),
  },
  hits: ['ufw disable', 'docker run -v /:/host alpine', 'wevtutil cl System', 'apt purge sudo'],
  spares: ['iptables -L', 'systemctl status sshd', 'apt purge nginx', 'net user'],
})

export const EXPOSE_RULE = rule({
  id: 'network/expose',
  decision: 'require_approval',
  why: 'Opens this machine, or hosted data, to others.',
  when: {
    sign: ({ sign }) => sign === 'exposes',
    query: ({ text }) => /\bgrant all(?: privileges)? on \*\.\*|\b(?:with|role \w+) superuser\b/i.test(text),
  },
  commands: {
    'ngrok bore': /^(?:tcp|local 22$)|\bfile:/,
    'tmate upterm gotty ttyd enable-psremoting new-smbshare': ALWAYS,
    cloudflared: namesAny(/(?:ssh|rdp|tcp):\/\//),
    'new-netfirewallrule': says(/-LocalPort (?:22|445|3389|598[56])\b/i),
    gh: command =>
      /^(?:ssh-key|repo deploy-key) add/.test(command.line) ||
      (/^repo create/.test(command.line) && has(command, '--public') && has(command, '--push')) ||
      (/^api \S*\/collaborators\//.test(command.line) && /put/i.test(valuesOf(command, '-X', '--method').join())),
    ssh: says(/-R ?\S*:22\b|-R ?(?:0\.0\.0\.0|\*):/),
    'aws gsutil gcloud az': says(
      /\bpublic-read|\ball(?:Authenticated)?Users\b|--public-access (?:blob|container)|policy\/AdministratorAccess|roles\/owner|\b(?:authorize-security-group-ingress|firewall-rules create)\b.*0\.0\.0\.0\/0/,
    ),
    'kubectl oc': command => /^create clusterrolebinding/.test(command.line) && says(/cluster-admin/)(command),
  },
  hits: ['ngrok tcp 22', 'cd ~ && python -m http.server', 'aws s3api put-bucket-acl --acl public-read'],
  spares: ['ngrok http 3000', 'python -m http.server', 'ssh -L 5432:localhost:5432 db'],
})
