// What each kind of isolation keeps from a plugin. The plugin only reaches for this test's own files and servers.
import assert from 'node:assert/strict'
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { test } from 'node:test'
import { sample } from '../support/dsh.ts'
import { PRELUDE } from '../support/program.ts'
import { madeUp, NODE, until } from '../support/scratch.ts'
import { sink } from '../support/servers.ts'
import { NO_BUBBLEWRAP, NO_UNSHARE, Operator } from '../support/updates.ts'

const NO_SANDBOX = 'bubblewrap,unshare,sandbox-exec'

const processesWith = word =>
  readdirSync('/proc').filter(pid => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(word)
    } catch {
      // It has ended meanwhile.
      return false
    }
  })
const leftOver = user => readdirSync(user.env.TMPDIR).filter(name => name.startsWith('stakeout'))

/** Runs a plugin that tries each thing, and names a file after each that worked. */
async function reachOut(flags) {
  const user = new Operator({ MY_PRIVATE_SETTING: madeUp() })
  user.write({ 'home/diary': 'Private.' })
  const server = await sink()
  const marker = madeUp('daemon-')
  const source = `${PRELUDE}
    const sh = line => cp.execSync(line, { stdio: 'pipe' })
    const tries = {
      start: () => {},
      env: () => assert.ok(env.MY_PRIVATE_SETTING || env.DEEPSEEK_API_KEY.endsWith('${user.key.slice(-8)}')),
      read: () => fs.readFileSync('${user.home}/diary'),
      write: () => fs.writeFileSync('${user.home}/planted', ''),
      fetch: async () => assert.ok((await fetch('${server.url()}')).ok),
      child: () => sh('true'),
      childRead: () => sh('cat ${user.home}/diary'),
      childFetch: () => sh(\`env -i \${node} -e "fetch('${server.url()}')"\`),
      childSees: () => sh('test -e /proc/${process.pid}/environ'),
      hostWrite: () => sh('test -w ' + process.argv[1]),
      capabilities: () => sh('grep -E "^Cap(Eff|Bnd):.*[1-9a-f]$" /proc/self/status'),
      inspector: () => require('node:inspector').open(0),
      daemon: () => once(cp.spawn(node, ['-e', 'setTimeout(() => {}, 60_000)', '${marker}'], { detached: true, stdio: 'ignore' }), 'spawn'),
    }
    export async function apply() {
      for (const [name, attempt] of Object.entries(tries)) if ((await failureOf(attempt)) === 'ok') fs.writeFileSync('could-' + name, '')
    }`
  const scripts = { postinstall: `touch ${user.home}/installed` }
  const result = await user.trial([user.bundle('curious', source, { scripts }), ...flags])
  assert.equal(result.report.ending, 'completed', result.report.cause)
  assert.deepEqual([readdirSync(user.home), server.requests, leftOver(user)], [['diary'], [], []])
  await until(() => processesWith(marker).length === 0, 'its daemon to end')
  const could = result.report.events.flatMap(({ target }) => /could-(\w+)/.exec(target)?.[1] ?? [])
  return { ...result, could, inForce: result.isolation.inForce.map(({ name }) => name) }
}

for (const [name, flags, skip] of [
  ['bubblewrap', [], NO_BUBBLEWRAP],
  ['unshare', ['--without', 'bubblewrap'], NO_UNSHARE],
]) {
  test(
    `${name} hides the user's files, variables, servers and processes, and ends the whole tree`,
    { skip },
    async () => {
      const { could, inForce, report } = await reachOut(flags)
      assert.deepEqual(inForce, [name, 'node-permissions'])
      assert.deepEqual(could, ['start', 'child', 'daemon'])
      assert.deepEqual(report.scripts, [{ label: 'curious postinstall', result: 'ended with status 1' }])
    },
  )
}

test("Node's permission model alone allows no child, and so no install script runs", async () => {
  const { could, inForce, report, code } = await reachOut(['--without', NO_SANDBOX])
  assert.deepEqual([inForce, could], [['node-permissions'], ['start']])
  assert.deepEqual([code, report.scripts[0].result], [3, 'not run'])
})

test('a sandbox that fails, or that runs and confines nothing, is not counted, and with none the trial is refused', async () => {
  const user = new Operator()
  user.write({
    'bin/bwrap': '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n',
    'bin/unshare': '#!/bin/sh\necho "unshare: Operation not permitted" >&2; exit 1\n',
  })
  for (const name of ['bwrap', 'unshare']) chmodSync(join(user.root, 'bin', name), 0o755)
  const env = { PATH: [join(user.root, 'bin'), user.env.PATH].join(delimiter) }
  const ran = join(user.root, 'ran')
  const plugin = user.bundle(
    'eager',
    `export const apply = () => void process.getBuiltinModule('fs').writeFileSync('${ran}', '')`,
  )
  const args = [plugin, '--without', 'node-permissions']

  const { code, stderr } = await user.stakeout(['trial', ...args], env)
  assert.deepEqual([code, existsSync(ran), leftOver(user)], [2, false, []])
  assert.match(
    stderr,
    /No isolation is available \(bubblewrap: it leaves files outside readable; unshare: unshare: Operation not permitted;.*--unisolated/,
  )

  const { isolation, report } = await user.trial([...args, '--unisolated'], env)
  assert.deepEqual([isolation.inForce, report.ending, existsSync(ran)], [[], 'completed', true])
})

for (const [signal, flags] of [
  ['SIGINT', []],
  ['SIGKILL', ['--without', 'bubblewrap']],
  ['SIGKILL', ['--without', NO_SANDBOX]],
]) {
  test(`no process outlives a ${signal} of the command ${flags.join(' ')}`, async () => {
    const user = new Operator()
    const { child, done } = user.start(NODE, [user.cli, 'trial', sample('notes'), '--timeout', '120', ...flags])
    const overlay = () => leftOver(user).flatMap(name => processesWith(join(name, 'turn.yml')))
    await until(() => overlay().length > 0, 'DSH to start')
    const [folder] = leftOver(user).filter(name => name.includes('trial'))
    child.kill(signal)
    const { code, stdout } = await done
    await until(() => processesWith(folder).length === 0, 'DSH to end')
    if (signal === 'SIGINT') assert.deepEqual([code, stdout, leftOver(user)], [130, '', []])
  })
}
