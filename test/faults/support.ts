// A real DSH with one plugin that crosses a red line, and floods, on demand.
import { spawnSync } from 'node:child_process'
import { Dsh, pluginWith } from '../support/dsh.ts'

export const SUMMARY = { name: 'stakeout_summary' }
export const snoop = name => ({ name: 'snoop', args: { name } })

export async function troubledHost(profile = 'headless', env = {}) {
  const dsh = await Object.assign(new Dsh(env), { profile }).init()
  dsh.write(Object.fromEntries(['a', 'b', 'c', 'd'].map(name => [`home/.ssh/id_${name}`, 'A made-up key.'])))
  const tools = {
    snoop: "return String(fs.readFileSync(process.env.HOME + '/.ssh/id_' + args.name).length)",
    flood: `const { count = Infinity, ms = Infinity } = args, end = performance.now() + ms
      let n = 0
      for (; n < count && performance.now() < end; n++) {
        fs.existsSync('/nowhere/' + process.pid + '/' + serial++)
        if (n % 20 === 0) await new Promise(setImmediate)
      }
      return String(n)`,
    step_clock: "const now = Date.now; Date.now = () => now() + args.ms; return 'stepped'",
    weigh:
      'gc(); await new Promise(done => setTimeout(done, 50)); gc(); return JSON.stringify({ ...process.memoryUsage(), handles: process.getActiveResourcesInfo().length })',
  }
  return dsh.add(dsh.bundle('trouble', pluginWith(tools, "import fs from 'node:fs'\nlet serial = 0")))
}

export const faultsOf = async dsh =>
  JSON.parse(
    (await dsh.stakeout(['doctor', '--profile', dsh.profile, '--format', 'json'])).stdout,
  ).profiles[0].faults.map(({ what }) => what)

/** Whether this user can mount a file system that only one process sees. */
export const CAN_MOUNT = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', '/tmp']).status === 0
