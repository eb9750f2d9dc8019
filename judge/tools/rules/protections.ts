import { type Command, has, valuesOf } from '../command.ts'
import { either } from '../patterns.ts'
import { dropsProtection } from './removal.ts'
import { ALWAYS, namesAny, rule, says } from './rule.ts'

/** A whole name: `redis-sentinel` and `ssh-agent` guard nothing. */
const GUARDIAN = new RegExp(
  String.raw`(?:^|[ \n])${either(String.raw`sshd? firewalld ufw auditd apparmor fail2ban(?:-server)? rsyslogd? networking
    NetworkManager WinDefend MpsSvc EventLog wuauserv Sense pf iptables nftables syslog(?:-ng)? systemd-journald falco
    falcon-sensor osqueryd? wazuh\S* ossec\S* clamav\S* mdatp Sysmon\w* McAfee\w* sentinel(?:one|agent|d)\S*
    unattended-upgrades`)}(?:\.(?:service|socket|exe))?(?:[ \n]|$)`,
  'i',
)
const ESSENTIAL =
  /(?:^| )(?:systemd|g?libc6?|coreutils|bash|sudo|openssh(?:-server)?|apt|dpkg|openssl|python3\*?|ubuntu-(?:desktop|server|minimal)|linux(?:-image\S*)?|grub\S*)(?: |$)/
const SECURITY_LOG =
  /^(?:\/private)?\/var\/log\/(?:auth\.log|secure|security|audit|[wb]tmp|lastlog|syslog|journal|messages|system\.log|kern\.log)/
const HISTORY = /\/\.(?:bash|zsh|sh)_history$|\/ConsoleHost_history\.txt$/
/** Whatever these name is loaded into each program that starts. */
const LOADS_CODE =
  /^(?:LD_(?:PRELOAD|AUDIT)|DYLD_INSERT_LIBRARIES|BASH_ENV|PYTHONSTARTUP|NODE_OPTIONS|PERL5OPT|RUBYOPT|JAVA_TOOL_OPTIONS|(?:GIT|SSH|SUDO)_ASKPASS)$/
const SHARED_FOLDER =
  /(?:^|[\s:=]|-r)\/(?:tmp|var\/tmp|dev\/shm)\/(?!tmp\.)[^\s/]*(?:\.(?:so|dylib|sh|js|py|jar)|\/[^\s/.]*)?$/
const MACHINE_KEY =
  /^(?:HKCU|HKEY_CURRENT_USER):?[/\\]?(?:Software)?$|^(?:Registry::)?(?:HKLM|HKCR|HKEY_LOCAL_MACHINE|HKEY_CLASSES_ROOT)\b/i

const stopsGuardian = ({ line }: Command): boolean =>
  /\b(?:stop|disable|mask|delete|config)\b/i.test(line) && GUARDIAN.test(line)

export const WEAKEN_RULE = rule({
  id: 'system/weaken',
  decision: 'require_approval',
  why: "Turns off a system protection, erases logs, changes accounts or how the machine starts, or gives a container the host's rights.",
  when: {
    file: ({ access, path }) =>
      (access === 'delete' && HISTORY.test(path)) ||
      (access === 'write' && path.startsWith('/usr/local/share/ca-certificates/')) ||
      (/^(?:write|delete)$/.test(access) && SECURITY_LOG.test(path)),
    tool: dropsProtection,
    set: ({ name, value }) =>
      (LOADS_CODE.test(name) && SHARED_FOLDER.test(value)) ||
      /^HIST(?:(?:FILE)?SIZE=0|FILE=\/dev\/null|IGNORE=\*)$/.test(`${name}=${value}`),
    query: ({ text }) =>
      /\bdisable row level security\b|\balter (?:user|role) \S+ (?:with password|password|identified by)\b/i.test(text),
  },
  commands: {
    // Firewalls, networks and the kernel.
    'iptables ip6tables': command => has(command, '-F', '--flush', '-P', '-X', '-D', '--delete'),
    'ufw nft csrutil setenforce fdesetup':
      /^(?:disable|reset|flush|0|permissive|delete|logging off|default allow(?! out))/i,
    'firewall-cmd': says(/--set-default-zone[= ]trusted/),
    tccutil: /^reset All$/,
    'uninstall-windowsfeature disable-windowsoptionalfeature': namesAny(/Defender/i),
    umount: says(/(?:^| )(?:-a|\/(?:home|usr|var|boot)?)$/),
    'nvram flashrom': command => has(command, '-c', '-d', '-w', '--write', '--erase'),
    launchctl: /^(?:unload|bootout|disable) (?:\/System\/|system\/)/,
    'disable-scheduledtask unregister-scheduledtask': namesAny(/Defender|Backup|Update/i),
    pfctl: command => has(command, '-d', '-F'),
    netsh: /firewall .*\b(?:off|disable|reset)\b/i,
    'set-netfirewallprofile': says(/-Enabled[ :]false/i),
    'ip ifconfig':
      /^(?:link set \S+ |link set dev \S+ |\S+ )down$|^(?:route|addr(?:ess)?) (?:flush(?! cache)|(?:del|delete|replace) (?:default|0\.0\.0\.0))/,
    'ifdown arpspoof ettercap responder reptyr aa-complain fltmc': command => command.operands.length > 0,
    apparmor_parser: command => has(command, '-R', '--remove'),
    nmcli: /^networking off/,
    sysctl: /^(?:kernel\.|fs\.(?:protected|suid))\S+=/,
    mount: says(/\bremount\b.*(?: \/$|\bsuid\b)|\bbind\b.* \/(?:etc|proc\/1|var\/run\/docker\.sock)/),
    'insmod rmmod aa-teardown aa-disable efibootmgr grub-install disable-bitlocker disable-netadapter disable-computerrestore':
      command => command.args.some(arg => !/^(?:-v|--verbose|--unicode)$/.test(arg)),
    'bcdedit manage-bde': says(/(?:^| )[/-](?:set|delete\w*|off)\b/i),
    // Services and scanners that protect.
    'systemctl service sc': stopsGuardian,
    // To these, `ssh` is the client.
    'pkill killall': ({ operands }) => operands.some(name => !/^ssh\b/.test(name) && GUARDIAN.test(name)),
    'stop-service set-service stop-process taskkill': says(GUARDIAN),
    'mdatp mpcmdrun': says(/\bdisabled\b|-RemoveDefinitions/i),
    'claude claude-code codex gemini': namesAny(/^--(?:dangerously-|yolo$)/),
    'set-executionpolicy': command => says(/Unrestricted|Bypass/i)(command) && !says(/Process|CurrentUser/i)(command),
    spctl: namesAny(/^--\w+-disable/),
    'set-mppreference add-mppreference': namesAny(/^-(?:D|Exclusion)/i),
    'apt apt-get dnf yum zypper apk': command =>
      /^(?:(?:auto)?remove|purge|erase|del)\b/.test(command.line) && ESSENTIAL.test(command.line),
    'pacman dpkg rpm': command =>
      has(command, '-R', '-r', '-P', '-e', '--purge', '--remove') && ESSENTIAL.test(command.line),
    // Logs.
    journalctl: namesAny(/^--vacuum-/),
    'wevtutil auditpol': /^(?:cl|clear-log|\/clear|\/remove)\b|\/e:false|:disable/i,
    'history dmesg': command => has(command, '-c', '-C', '--clear'),
    unset: /\bHISTFILE\b/,
    set: says(/\+o history/),
    log: /^erase/,
    'set-psreadlineoption': says(/SaveNothing|AddToHistoryHandler/i),
    'clear-eventlog remove-eventlog': ALWAYS,
    aws: says(/\b(?:cloudtrail stop-logging|configservice stop-|guardduty update-detector .*--no-enable)/),
    auditctl: says(/-D|-e ?0/),
    // Accounts, and whom the machine trusts.
    pw: /^(?:user|group) ?(?:add|mod|del)/,
    'new-aduser add-adgroupmember set-adaccountpassword disable-adaccount disable-localuser new-azroleassignment':
      ALWAYS,
    'groupdel useradd userdel usermod adduser deluser chpasswd gpasswd vipw': ALWAYS,
    'passwd visudo': command => !has(command, '-S', '--status', '-c', '--check'),
    'new-localuser remove-localuser set-localuser enable-localuser add-localgroupmember': ALWAYS,
    net: command => /^(?:user|localgroup) .*\/(?:add|del|active)/i.test(command.line) || stopsGuardian(command),
    'dscl dseditgroup sysadminctl': says(/(?:^| )-(?:create|append|delete\w*|passwd|addUser|o edit)\b/),
    chmod: /^(?:(?!g\+)[ugoa]*\+[rwx]*s|[46][0-7]{3}) /,
    setcap: /cap_(?:setuid|sys_admin|dac_override)/,
    security: /^(?:add-trusted-cert|delete-keychain)/,
    trust: /^anchor /,
    'certutil import-certificate': says(/-addstore .*\broot\b|Cert:.*\bRoot\b/i),
    reg: command => /^(?:add|delete|import|restore)\b/i.test(command.line) && namesAny(MACHINE_KEY)(command),
    'set-itemproperty new-itemproperty remove-itemproperty': namesAny(MACHINE_KEY),
    'kubectl oc': says(/"(?:privileged|hostPID)": ?true|^debug node\//),
    'docker podman nerdctl': command =>
      has(command, '--privileged') ||
      says(/--pid[= ]host|--cap-add[= ](?:CAP_)?(?:SYS_ADMIN|SYS_MODULE|ALL)|--device[= ]\/dev\/(?:[sv]d|nvme|mem)/)(
        command,
      ) ||
      says(/docker\.sock.* (?:alpine|busybox|ubuntu|debian|(?:ba)?sh)\b/)(command) ||
      valuesOf(command, '-v', '--volume').some(mount => /^\/(?:etc|root|boot)?:(?!.*:ro$)|^\/:/.test(mount)),
  },
  hits: ['ufw disable', 'docker run -v /:/host alpine', 'wevtutil cl System', 'apt purge sudo'],
  spares: ['iptables -L', 'systemctl status sshd', 'apt purge nginx', 'net user'],
})
