/** The operating systems' isolation, each as the start of a command line. */
import { existsSync, lstatSync, readlinkSync } from 'node:fs'
import { shellWord } from '../../evidence/text.ts'
import type { IsolationName } from './plan.ts'

export interface View {
  /** Beside the system's programs and libraries. */
  readable: string[]
  writable: string
}

export interface Sandbox {
  name: IsolationName
  platform: NodeJS.Platform
  /** What it keeps from the plugin. */
  effect: string
  ownLoopback: boolean
  wrap(view: View): string[]
}

const NAMESPACES = 'no network, none of your files or processes'

/** Only what programs need to start. The rest of `/etc` may hold secrets, and a project often lies in `/usr/src`. */
const SYSTEM = [
  ...'bin sbin lib lib32 lib64 libexec include share'
    .split(' ')
    .flatMap(name => [`/usr/${name}`, `/usr/local/${name}`]),
  ...'/bin /sbin /lib /lib32 /lib64 /nix/store /home/linuxbrew/.linuxbrew'.split(' '),
  ...'alternatives group hosts ld.so.cache localtime nsswitch.conf os-release passwd ssl/certs ssl/openssl.cnf'
    .split(' ')
    .map(name => `/etc/${name}`),
]
const DEVICES = ['null', 'zero', 'full', 'random', 'urandom']

/** `/bin` and its kin are often links into `/usr`, and must stay links for programs to find their own files. */
function systemView(): { links: [target: string, path: string][]; mounts: string[] } {
  const present = SYSTEM.filter(path => existsSync(path))
  const isLink = (path: string): boolean => path.lastIndexOf('/') === 0 && lstatSync(path).isSymbolicLink()
  return {
    links: present.filter(isLink).map(path => [readlinkSync(path), path]),
    mounts: present.filter(path => !isLink(path)),
  }
}

const bubblewrap: Sandbox = {
  name: 'bubblewrap',
  platform: 'linux',
  effect: NAMESPACES,
  ownLoopback: true,
  wrap({ readable, writable }) {
    const { links, mounts } = systemView()
    return [
      ...'bwrap --unshare-all --as-pid-1 --die-with-parent --new-session --cap-drop ALL'.split(' '),
      ...'--proc /proc --remount-ro /proc --dev /dev --tmpfs /tmp'.split(' '),
      ...links.flatMap(link => ['--symlink', ...link]),
      ...[...mounts, ...readable].flatMap(path => ['--ro-bind', path, path]),
      ...['--bind', writable, writable, '--'],
    ]
  },
}

/** Builds the same view by hand: an empty root with a few mounts, and then no capability with which to undo them. */
const unshare: Sandbox = {
  name: 'unshare',
  platform: 'linux',
  effect: NAMESPACES,
  ownLoopback: true,
  wrap({ readable, writable }) {
    const { links, mounts } = systemView()
    const script = `
      bind() {
        if [ -d "$2" ]; then mkdir -p ".$2"; elif [ ! -e ".$2" ]; then mkdir -p ".\${2%/*}"; : > ".$2"; fi
        mount -n --bind "$2" ".$2"
        [ "$1" = rw ] || mount -n -o remount,bind,ro ".$2"
      }
      ip link set lo up
      top=$(mktemp -d ${shellWord(writable)}/root.XXXXXX)
      mount -n -t tmpfs none "$top"
      cd "$top"
      mkdir proc dev tmp old
      mount -n -t proc -o ro,nosuid,nodev,noexec none proc
      ln -s /proc/self/fd dev/fd
      ${['stdin', 'stdout', 'stderr'].map((name, fd) => `ln -s fd/${fd} dev/${name}`).join('\n')}
      ${DEVICES.map(name => `bind rw /dev/${name}`).join('\n')}
      ${links.map(([target, path]) => `ln -s ${shellWord(target)} .${path}`).join('\n')}
      ${[...mounts, ...readable].map(path => `bind ro ${shellWord(path)}`).join('\n')}
      bind rw ${shellWord(writable)}
      pivot_root . old
      umount -n -l /old
      cd ${shellWord(writable)}
      exec setpriv --no-new-privs --bounding-set=-all --inh-caps=-all -- "$@"`
    const flags = '--user --map-root-user --net --mount --ipc --uts --pid --fork --kill-child'.split(' ')
    return ['unshare', ...flags, 'sh', '-euc', script, 'sh']
  },
}

const seatbelt: Sandbox = {
  name: 'sandbox-exec',
  platform: 'darwin',
  effect: 'no network but loopback, none of your files',
  ownLoopback: false,
  wrap({ readable, writable }) {
    const below = (paths: string[]): string => paths.map(path => `(subpath ${JSON.stringify(path)})`).join(' ')
    const system =
      '/System/Library /System/Cryptexes /System/Volumes/Preboot /Library/Apple /Library/Developer /usr /bin /sbin /opt /dev /private/etc /private/var/db /private/var/select'
    const profile = `(version 1) (deny default)
      (allow process-fork process-exec sysctl-read file-read-metadata)
      (allow signal process-info* (target same-sandbox))
      (allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.FSEvents"))
      (allow file-read* file-map-executable (literal "/") ${below([...system.split(' '), ...readable, writable])})
      (allow file-write* (literal "/dev/null") ${below([writable])})
      (allow network-bind network-inbound (local ip "localhost:*"))
      (allow network-outbound (remote ip "localhost:*"))`
    return ['sandbox-exec', '-p', profile]
  },
}

/** The best first. */
export const SANDBOXES: readonly Sandbox[] = [bubblewrap, unshare, seatbelt]
