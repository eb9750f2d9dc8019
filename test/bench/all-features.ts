import { join } from 'node:path'
import { Dsh } from '../support/dsh.ts'

/** A home with stakeout installed beside `plugin`: the guard, scans, blocking of results, alerts and the export. */
export async function withAllFeatures(receiver, plugin) {
  const dsh = await (await new Dsh().init()).add(plugin)
  const config = {
    runtime: { postResponseMode: 'block-malicious' },
    alerts: { url: receiver },
    otlp: { url: receiver, send: ['findings', 'decisions', 'status'] },
  }
  dsh.patch([{ id: 'stakeout', config }])
  return { dsh, preload: join(dsh.profileDir, 'node_modules', 'dsh-stakeout', 'dist', 'preload.cjs') }
}
