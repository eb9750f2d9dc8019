/** What each `fs` function does to its paths. A row holds for the sync, callback and promise forms alike. */
import { constants } from 'node:fs'
import { isAbsolute } from 'node:path'
import type { Access } from '../../evidence/activity.ts'
import { readText } from '../../evidence/disk.ts'
import { dig } from '../../evidence/values.ts'
import type { FileSink, Touch } from '../files.ts'
import { pathOfDescriptor, pathText } from '../paths.ts'

const WRITE_FLAGS = constants.O_WRONLY | constants.O_RDWR | constants.O_CREAT | constants.O_TRUNC

const single = (op: string, access: Access, onLink?: true): FileSink => ({
  op,
  only: access,
  touches: ([path]) => [{ access, path, onLink }],
})

const contentOf = (path: unknown): string | undefined => readText(pathText(path) ?? '')

function textOf(data: unknown, options: unknown): string | undefined {
  if (data instanceof Uint8Array) return new TextDecoder().decode(data)
  const encoding = typeof options === 'string' ? options : dig(options, 'encoding')
  return typeof data === 'string' ? Buffer.from(data, (encoding ?? 'utf8') as BufferEncoding).toString() : undefined
}

function writing(op: string, defaultFlag: string): FileSink {
  const result = ([path, data, options]: unknown[]): string | undefined => {
    const flag = dig(options, 'flag') ?? defaultFlag
    const text = textOf(data, options)
    if (text === undefined || typeof flag !== 'string' || flag.startsWith('r')) return undefined
    return flag.startsWith('a') ? (contentOf(path) ?? '') + text : text
  }
  return { op, only: 'write', touches: args => [{ access: 'write', path: args[0], result: () => result(args) }] }
}

function opening([path, flags]: unknown[]): Touch[] {
  const writes =
    typeof flags === 'number' ? (flags & WRITE_FLAGS) !== 0 : typeof flags === 'string' && /[wa+]/.test(flags)
  const reads =
    typeof flags === 'number' ? (flags & constants.O_WRONLY) === 0 : typeof flags !== 'string' || /[r+]/.test(flags)
  if (!writes) return [{ access: 'read', path }]
  return [...(reads ? [{ access: 'read', path, implied: true } as const] : []), { access: 'write', path }]
}

const copying = (op: string): FileSink => ({
  op,
  relinks: true,
  touches: ([from, to]) => [
    { access: 'read', path: from },
    { access: 'write', path: to, source: from, result: () => contentOf(from) },
  ],
})

function modeAccess(mode: unknown): Access {
  const bits = typeof mode === 'string' ? Number.parseInt(mode, 8) : Number(mode)
  return (bits & constants.S_IRUSR) === 0 ? 'write' : 'attributes'
}

export const PATH_SINKS: readonly FileSink[] = [
  ...['stat', 'statfs', 'access', 'exists', 'realpath', 'watch', 'watchFile'].map(op => single(op, 'look')),
  ...['lstat', 'readlink'].map(op => single(op, 'look', true)),
  ...['readdir', 'opendir'].map(op => single(op, 'list')),
  ...['readFile', 'openAsBlob'].map(op => single(op, 'read')),
  ...['mkdir', 'mkdtemp', 'mkdtempDisposable'].map(op => single(op, 'mkdir')),
  ...['rm', 'rmdir', 'unlink'].map((op): FileSink => ({ ...single(op, 'remove', true), relinks: true })),
  ...['chown', 'utimes'].map(op => single(op, 'attributes')),
  ...['lchown', 'lutimes', 'lchmod'].map(op => single(op, 'attributes', true)),
  single('truncate', 'write'),
  writing('writeFile', 'w'),
  writing('appendFile', 'a'),
  copying('copyFile'),
  copying('cp'),
  { op: 'open', touches: opening },
  { op: 'mkstemp', touches: ([prefix]) => [{ access: 'write', path: pathText(prefix)?.concat('XXXXXX') }] },
  { op: 'chmod', touches: ([path, mode]) => [{ access: modeAccess(mode), path }] },
  {
    op: 'glob',
    touches: ([patterns, options]) =>
      [patterns].flat().map(pattern => {
        const cwd = pathText(dig(options, 'cwd'))
        return { access: 'list', path: cwd && !isAbsolute(String(pattern)) ? `${cwd}/${String(pattern)}` : pattern }
      }),
  },
  { op: 'symlink', relinks: true, touches: ([, path]) => [{ access: 'write', path, onLink: true }] },
  // A second name, or a new one, gives the content away as a read does.
  {
    op: 'link',
    relinks: true,
    touches: ([from, to]) => [
      { access: 'read', path: from, implied: true },
      { access: 'link', path: from, implied: true },
      { access: 'write', path: to, onLink: true, result: () => contentOf(from) },
    ],
  },
  {
    op: 'rename',
    relinks: true,
    touches: ([from, to]) => [
      { access: 'read', path: from, onLink: true, implied: true },
      { access: 'remove', path: from, onLink: true },
      { access: 'write', path: to, onLink: true, result: () => contentOf(from) },
    ],
  },
]

/** These change a file through a descriptor that may have been opened only to read. Other writes show as their `open`. */
export function descriptorSinks(fdOf: (args: unknown[], self: unknown) => unknown, modeAt: number): FileSink[] {
  return ['chmod', 'chown', 'utimes'].map(op => ({
    op,
    touches: (args, self) => [
      { access: op === 'chmod' ? modeAccess(args[modeAt]) : 'attributes', path: pathOfDescriptor(fdOf(args, self)) },
    ],
  }))
}
