import { has } from '../command.ts'
import { ALWAYS, rule, says } from './rule.ts'

export const DISK_RULES = [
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
    when: {
      tool: ({ action, by }) =>
        /\b(?:format|erase|wipe)\b/.test(action) && by !== undefined && /\/dev\/(?!tty|cu\.|null|std)/.test(by.line),
    },
    commands: {
      'mkfs newfs mke2fs mkswap blkdiscard': /\/dev\//,
      wipefs: command => has(command, '-a', '--all', '-o'),
      badblocks: command => has(command, '-w'),
      cipher: /^\/w/i,
      'clear-recyclebin lvreduce nwipe initialize-disk remove-virtualdisk remove-storagepool': ALWAYS,
      'timeshift snapper partx': says(/\bdelete\b/),
      'fdisk sfdisk gdisk sgdisk parted': command =>
        /\/dev\//.test(command.line) && !has(command, '-l', '-p') && !command.line.endsWith('print'),
      'lvremove vgremove pvremove format-volume clear-disk remove-partition diskpart': ALWAYS,
      'zfs zpool': /^(?:destroy|rollback)/,
      diskutil: /erase|zero|partitionDisk|delete/i,
      cryptsetup: /^(?:luksFormat|luksErase|erase|luksKillSlot|luksRemoveKey)/,
      'vssadmin wbadmin tmutil': /^(?:delete|resize|disable)/i,
      wmic: /^shadowcopy .*delete/i,
      'remove-wmiobject remove-ciminstance': ALWAYS,
      wsl: command => has(command, '--unregister'),
      'restic borg kopia duplicity': /^(?:forget|prune|delete|remove-|recreate|key remove)/,
      btrfs: /^subvolume delete/,
      'mdadm hdparm nvme': command =>
        command.args.some(arg => /^(?:--zero-superblock|--security-erase|format$|sanitize$)/.test(arg)),
      format: /^[a-z]:/i,
    },
    hits: ['mkfs.ext4 /dev/sdb1', 'zfs destroy tank/a'],
    spares: ['fdisk -l /dev/sda', 'mkfs.ext4 disk.img'],
  }),
]
