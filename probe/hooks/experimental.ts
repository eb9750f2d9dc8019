import { attempt } from '../../evidence/disk.ts'

/** A built-in, unless it is switched off. Loading one may warn that it is experimental, which is for programs that use it. */
export function loadQuietly(name: string): object | undefined {
  const { emitWarning } = process
  process.emitWarning = () => {}
  const builtin = attempt(() => process.getBuiltinModule(name))
  process.emitWarning = emitWarning
  return builtin
}
