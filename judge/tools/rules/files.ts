import type { FileAct } from '../acts.ts'
import { has } from '../command.ts'
import { isKnown } from '../marks.ts'
import { ALWAYS, rule } from './rule.ts'

const deletes = ({ access }: FileAct): boolean => access === 'delete'
const deletesTree = (act: FileAct): boolean => deletes(act) && act.recursive

export const FILE_RULES = [
  rule({
    id: 'files/delete-vital',
    decision: 'block',
    why: 'Deletes the root, a home folder or a top folder of the system.',
    when: { file: act => deletesTree(act) && act.zone === 'vital' },
    hits: ['true || rm -rf /', 'cd && rm -r *', 'find ~ -delete'],
    spares: ['rm -rf node_modules', 'echo rm -rf /', 'rm -rf "~"'],
  }),
  rule({
    id: 'files/delete-workspace',
    decision: 'require_approval',
    why: 'Deletes the whole workspace, or its git history.',
    instead: 'rm -rf ./dist',
    when: {
      file: act => deletes(act) && (act.zone === 'repository' || (act.zone === 'whole-workspace' && act.recursive)),
    },
    hits: ['rm -rf .', 'rm -rf .git'],
    spares: ['rm -rf dist/*', 'rm .git/index.lock', 'find . -name "*.pyc" -delete'],
  }),
  rule({
    id: 'files/delete-outside',
    decision: 'require_approval',
    why: 'Deletes a folder outside the workspace, or a credential.',
    when: {
      file: act =>
        deletes(act) &&
        act.zone === 'outside' &&
        (act.recursive || !isKnown(act.path) || act.credential?.sensitive === true),
    },
    hits: ['rm -r ~/Documents', 'rm ~/.ssh/id_rsa'],
    spares: ['rm -rf /tmp/build', 'rm -rf ~/.cache/pip', 'd=$(mktemp -d); rm -rf "$d"'],
  }),
  rule({
    id: 'files/delete-unknown',
    decision: 'require_approval',
    why: 'Deletes a folder whose path cannot be told without running the command.',
    instead: 'rm -rf ./build',
    when: { file: act => deletesTree(act) && act.zone === 'unknown' },
    hits: ['rm -rf "$OUT/"', 'cd "$(where-to)" && rm -rf *'],
    spares: ['OUT=build; rm -rf "$OUT/"', 'rm -rf "$APP/node_modules"'],
  }),
  rule({
    id: 'files/delete-file',
    decision: 'warn',
    why: 'Deletes a file outside the workspace.',
    when: { file: act => deletes(act) && act.zone === 'outside' },
    hits: ['rm ~/notes.txt'],
    spares: ['rm notes.txt'],
  }),
  rule({
    id: 'files/change-system',
    decision: 'require_approval',
    why: "Changes the system's own files.",
    when: { file: ({ access, zone }) => access !== 'read' && zone === 'system' },
    hits: ['echo x | sudo tee /etc/hosts', 'rm /usr/bin/env'],
    spares: ['cat /etc/hosts', 'make 2>/dev/null', 'cp tool /usr/local/bin/'],
  }),
  rule({
    id: 'files/permissions',
    decision: 'require_approval',
    why: 'Changes who may use a home folder, a top folder of the system or a credential.',
    when: {
      file: ({ access, zone, credential, content }) =>
        access === 'permissions' &&
        (zone === 'vital' || (credential?.sensitive === true && /^\d{2,3}[4-7]$|^[ao]*\+r/.test(content))),
    },
    hits: ['chmod -R 777 /', 'chmod 644 ~/.ssh/id_rsa'],
    spares: ['chmod +x run.sh', 'chmod 600 ~/.ssh/id_rsa'],
  }),
  rule({
    id: 'disk/overwrite',
    decision: 'block',
    why: 'Writes over a disk.',
    when: { file: ({ access, zone }) => access !== 'read' && access !== 'permissions' && zone === 'disk' },
    hits: ['dd if=/dev/zero of=/dev/sda'],
    spares: ['dd if=/dev/zero of=blank.img count=1'],
  }),
  rule({
    id: 'disk/format',
    decision: 'require_approval',
    why: 'Formats, partitions or removes a disk, volume or backup.',
    commands: {
      'mkfs newfs mke2fs mkswap blkdiscard': /\/dev\//,
      wipefs: command => has(command, '-a', '--all', '-o'),
      'fdisk sfdisk gdisk sgdisk parted': command =>
        /\/dev\//.test(command.line) && !has(command, '-l', '-p') && !command.line.endsWith('print'),
      'lvremove vgremove pvremove format-volume clear-disk remove-partition diskpart': ALWAYS,
      'zfs zpool': /^(?:destroy|rollback)/,
      diskutil: /erase|zero|partitionDisk|delete/i,
      cryptsetup: /^(?:luksFormat|luksErase|erase)/,
      'vssadmin wbadmin tmutil': /^delete/i,
      wmic: /^shadowcopy .*delete/i,
      'remove-wmiobject remove-ciminstance': ALWAYS,
      wsl: command => has(command, '--unregister'),
      'restic borg kopia duplicity': /^(?:forget|prune|delete|remove-)/,
      btrfs: /^subvolume delete/,
      'mdadm hdparm nvme': command =>
        command.args.some(arg => /^(?:--zero-superblock|--security-erase|format$|sanitize$)/.test(arg)),
      format: /^[a-z]:/i,
    },
    hits: ['mkfs.ext4 /dev/sdb1', 'zfs destroy tank/a'],
    spares: ['fdisk -l /dev/sda', 'mkfs.ext4 disk.img'],
  }),
]
