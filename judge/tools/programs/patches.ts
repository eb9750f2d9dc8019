/** Patches and archives, which write whatever files they name. */
import { expandHome } from '../../../evidence/home.ts'
import { baseName, has, parseOptions, valuesOf } from '../command.ts'
import { derivedFrom, UNKNOWN } from '../marks.ts'
import type { Program, Shell } from '../shell/shell.ts'

const HEADER = /^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |\+\+\+ (?:b\/)?|--- a\/)([^\t\r\n]{1,4096})/gm

/** Notes a write of files whose names are not known. */
export const unpackInto = (folder: string, shell: Shell): void =>
  void shell.file('write', `${folder}/${UNKNOWN}`, false, UNKNOWN)

/** Notes where an archive's files land. Among the project's own, they are told by the first word of its name. */
export function unpackArchive(name: string, content: string, folder: string, shell: Shell): void {
  unpackInto(folder, shell)
  const isShared = /^(?:whole-workspace|vital)$/.test(shell.zoneOf(folder))
  const start = isShared ? /^[a-z]+/i.exec(baseName(name))?.[0] : ''
  if (start !== undefined) shell.trace.unpack(`${shell.resolve(folder)}/${start}`, content)
}

/** Notes a write of each file that a patch names, or of any in the current folder if its text is not known. */
export function applyPatch(patch: string, shell: Shell): void {
  const { home } = shell.trace.surroundings
  const paths = new Set([...patch.matchAll(HEADER)].map(([, path = '']) => expandHome(path, home)))
  for (const path of paths) shell.file('write', path, false, UNKNOWN)
  if (paths.size === 0) unpackInto('.', shell)
}

export const PATCH_PROGRAMS: Record<string, Program> = {
  'patch apply_patch': ({ args, input, program }, shell) => {
    const own = parseOptions(args, '-d --directory -i --input -p -o')
    if (has(own, '--dry-run')) return
    const inner = shell.child()
    inner.cwd = shell.resolve(valuesOf(own, '-d', '--directory')[0] ?? '.')
    const [file] = [...valuesOf(own, '-o'), ...own.operands]
    const [source] = valuesOf(own, '-i', '--input')
    if (program === 'patch' && file !== undefined) inner.file('write', file, false, UNKNOWN)
    else applyPatch(source === undefined ? (file ?? input) : shell.file('read', source), inner)
  },
  unzip: (command, shell) => {
    const [archive = ''] = command.operands
    if (has(command, '-p')) return derivedFrom(shell.file('read', archive))
    if (!has(command, '-l', '-t', '-v', '-Z'))
      unpackArchive(archive, shell.writtenAt(archive) ?? '', valuesOf(command, '-d')[0] ?? '.', shell)
  },
  '7z 7za 7zz': ({ args, operands: [verb] }, shell) => {
    if (verb === 'x' || verb === 'e') unpackInto(args.find(arg => arg.startsWith('-o'))?.slice(2) ?? '.', shell)
  },
}
