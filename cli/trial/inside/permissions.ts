/** What DSH needs in order to run under Node's permission model. */
import { ChildProcess } from 'node:child_process'
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { isWithin } from '../../../evidence/home.ts'
import { attempt, disk } from '../../../evidence/disk.ts'
import { replace } from './detour.ts'

const PERMISSION_FLAGS = /"--allow-[^"]*"|--allow-\S+|--permission\b/g

/** Node hands its flags on to a child, and the probe follows no child that has them. Only a sandbox allows one, and holds it. */
function freeChildren(): void {
  replace(ChildProcess.prototype, 'spawn', (spawn, child, args) => {
    const options = args[0] as { envPairs?: string[] }
    options.envPairs &&= options.envPairs.map(pair =>
      pair.startsWith('NODE_OPTIONS=') ? pair.replace(PERMISSION_FLAGS, '') : pair,
    )
    return spawn.apply(child, args)
  })
}

export function adaptToPermissions(addonRoots: readonly string[] | undefined): void {
  // The model forbids these, DSH calls them for each session, and nothing in a trial has to outlast a power cut.
  for (const name of ['fsync', 'fdatasync']) {
    replace(fs, name, (_, __, [, callback]) => process.nextTick(callback as () => void, null))
    replace(fs, `${name}Sync`, () => undefined)
  }
  replace(fs.promises, 'open', async (open, _, args) =>
    Object.assign((await open(...args)) as object, { sync: async () => {}, datasync: async () => {} }),
  )
  // It throws for a path that is out of bounds, where every caller expects "not there".
  replace(fs, 'existsSync', (exists, _, args) => attempt(() => exists(...args)) ?? false)
  syncBuiltinESMExports()

  // A tick later, this lands above the probe's hook.
  process.nextTick(freeChildren)

  if (!addonRoots) return
  replace(process, 'dlopen', (dlopen, self, [module, file, ...rest]) => {
    const path = disk.realpathSync(String(file))
    if (addonRoots.some(root => isWithin(root, path))) return dlopen.call(self, module, path, ...rest)
    throw Object.assign(new Error("Only DSH's own addons are loaded without a sandbox"), { code: 'ERR_ACCESS_DENIED' })
  })
}
