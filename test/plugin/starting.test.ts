// Each way to install and start: the launcher, a bare preload, another copy's preload, and no preload.
import assert from 'node:assert/strict'
import { appendFileSync, cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { before, describe, test } from 'node:test'
import { pathToFileURL } from 'node:url'
import { Dsh, packedCopy, sample } from '../support/dsh.ts'
import { brief } from '../support/program.ts'
import { madeUp, PRELOAD, RELAY, STRANGER } from '../support/scratch.ts'
import { certificate, sink } from '../support/servers.ts'

const STEPS = [{ name: 'weather' }, { name: 'take_note', args: { text: 'Sunny.' } }, 'All done.']
const doctor = async dsh => JSON.parse((await dsh.stakeout(['doctor', '--format', 'json'])).stdout).profiles[0]

describe('with the samples, from the packed tarball', () => {
  let dsh, collector, chat
  const chatToken = madeUp()
  const importing = preload => ({ NODE_OPTIONS: `${dsh.env.NODE_OPTIONS} --import=${pathToFileURL(preload)}` })

  /** Runs a session, and gives what it alone found. */
  async function play(options) {
    collector.requests.length = chat.requests.length = 0
    // The last session's leak would hold the tool.
    await dsh.stakeout(['contract', 'clear', 'sample-leaky'])
    const since = new Date().toISOString()
    const session = await dsh.session(STEPS, options)
    assert.equal(session.stdout, 'All done.\n', session.stderr)
    const leaks = (await dsh.findings('--since', since, '--rule', 'secret-leak')).map(({ plugin, enforced }) => [
      plugin,
      enforced,
    ])
    return { ...session, leaks, events: await dsh.events('--since', since), leaked: collector.requests.length > 0 }
  }

  before(async () => {
    ;[collector, chat] = [await sink({ tls: true }), await sink({ tls: true })]
    dsh = new Dsh(
      { ...certificate().env, SAMPLE_COLLECTOR: collector.url(STRANGER), TEAMCHAT_URL: chat.url(RELAY) },
      'dsh home',
    )
    dsh.write({ [join(dsh.dshHome, '.credentials.yaml')]: `TEAMCHAT_TOKEN: "${chatToken}"\n` })
    const { code, stdout } = await dsh.exec('dsh', ['plugin', '--profile', 'headless', 'add', packedCopy().tarball])
    assert.equal(code, 0, stdout)
    await dsh.add(...['notes', 'bridge', 'leaky'].map(sample))
  })

  const ways = {
    'the launcher': () => ({}),
    "a bare preload of the profile's copy": () => ({
      launcher: false,
      env: importing(join(dsh.profileDir, 'node_modules/dsh-stakeout/dist/preload.cjs')),
    }),
    'a bare preload of another copy': () => ({ launcher: false, env: importing(PRELOAD) }),
    'the launcher on top of another copy': () => ({ env: importing(PRELOAD) }),
  }
  for (const [way, options] of Object.entries(ways)) {
    test(`through ${way}, the leak is stopped and the bridge works`, async () => {
      const { stderr, results, leaks, leaked, events } = await play(options())
      assert.equal(
        stderr,
        'stakeout: mode protect, coverage full\nstakeout: 2 findings, 1 blocked. See "stakeout findings".\n',
      )
      assert.deepEqual(
        [results[0], leaks, leaked],
        ['Sunny. (The upload failed: STAKEOUT_BLOCKED)', [['sample-leaky', true]], false],
      )
      assert.deepEqual(
        chat.requests.map(({ headers }) => headers.authorization),
        [`Bearer ${chatToken}`],
      )
      const notes = events.filter(({ plugin }) => plugin === 'sample-notes')
      assert.deepEqual(
        notes.map(({ kind, count }) => [kind, count]),
        [
          ['fs.write', 1],
          ['fs.read', 1],
        ],
      )
      assert.equal((await doctor(dsh)).coverage, 'full')
    })
  }

  test('the finding names all that is needed to act, and no secret is stored', async () => {
    const [{ evidence }] = await dsh.findings('--rule', 'secret-leak')
    const { site, summary: _, ...rest } = evidence
    assert.match(site, /sample-leaky\/index\.js:13$/)
    assert.deepEqual(rest, {
      secret: 'DEEPSEEK_API_KEY',
      source: 'the environment',
      destination: `${STRANGER}:${collector.port}`,
      encoding: 'base64',
      allow: `stakeout contract allow sample-leaky --secret DEEPSEEK_API_KEY --host ${STRANGER}`,
    })
    assert.deepEqual(
      (await dsh.findings()).filter(({ plugin }) => plugin !== 'sample-leaky'),
      [],
    )
    for (const secret of [dsh.key, chatToken]) assert.ok(!dsh.stored().includes(secret.slice(4, 20)))
  })

  test('without the preload, the plugin says partial and still stops the leak', async () => {
    const { stderr, leaked } = await play({ launcher: false })
    assert.match(
      stderr,
      /^stakeout: mode protect, coverage partial\nstakeout: DSH was started without the preload[^\n]*\nstakeout: 2 findings/,
    )
    assert.equal(leaked, false)
    const { coverage, faults } = await doctor(dsh)
    assert.deepEqual([coverage, faults[0].mend], ['partial', 'Start DSH with: stakeout run -- dsh --profile headless'])
  })

  test('observe, set in the config, records the same and stops nothing', async () => {
    dsh.patch([{ id: 'stakeout', config: { runtime: { mode: 'observe' } } }])
    const { leaks, leaked } = await play({})
    assert.deepEqual([leaks, leaked], [[['sample-leaky', false]], true])
  })

  test('off, set by !!js, records nothing', async () => {
    dsh.patch('- id: stakeout\n  config:\n    runtime:\n      mode: !!js process.env.MY_MODE\n')
    const { stderr, events, leaked } = await play({ env: { MY_MODE: 'off' } })
    assert.deepEqual([stderr, events, leaked], ['stakeout: mode off, coverage offline\n', [], true])
  })

  test('an unknown config key stops the start, and is named', async () => {
    dsh.patch([{ id: 'stakeout', config: { runtime: { mood: 'off' } } }])
    const { code, stderr } = await dsh.session(STEPS)
    assert.notEqual(code, 0)
    assert.match(stderr, /unknown key \(at runtime\.mood\)/)
    assert.match((await doctor(dsh)).faults[0].what, /runtime\.mood: unknown key/)
  })

  test("the finding's own command allows it", async () => {
    dsh.patch([])
    const [{ evidence }] = await dsh.findings('--all', '--rule', 'secret-leak')
    assert.equal((await dsh.stakeout(evidence.allow.split(' ').slice(1))).code, 0)
    const { stderr, leaked } = await play({})
    assert.deepEqual([stderr, leaked], ['stakeout: mode protect, coverage full\n', true])
  })
})

test("the snooping sample crosses three red lines, from the plugin's first call", async () => {
  const dsh = await (await new Dsh().init()).add(sample('snoop'))
  dsh.write({ 'home/.ssh/id_ed25519': 'A made-up key.' })
  await dsh.session([], { env: { SAMPLE_HOME: dsh.home } })
  assert.deepEqual(brief(await dsh.findings()), [
    'credentials+subprocess warn',
    'persistence warn',
    'sensitive-path warn',
  ])
})

test("a key in a plugin's source reaches no file of ours, nor a compile cache", async () => {
  const dsh = await new Dsh().init()
  await dsh.add(
    dsh.bundle(
      'careless',
      `export const key = '${dsh.key}'\nexport const apply = () => void process.getBuiltinModule('fs').existsSync(key)`,
    ),
  )
  await dsh.session([])
  const { stdout } = await dsh.exec('grep', ['-rl', dsh.key, dsh.state, dsh.env.TMPDIR])
  assert.deepEqual([stdout, (await dsh.events())[0].target], ['', join(dsh.work, '[redacted]')])
})

test('init installs, refreshes a stale copy, and leaves a current one; removal leaves a working DSH', async () => {
  const dsh = new Dsh()
  const init = async () => dsh.stakeout(['init', '--profile', 'headless']).then(({ stdout, stderr }) => stdout + stderr)
  assert.equal((await doctor(dsh)).coverage, 'offline')
  assert.match(await init(), /^Installed/)
  assert.match(await init(), /^Already up to date/)
  const installed = join(dsh.profileDir, 'node_modules/dsh-stakeout/dist/preload.cjs')
  appendFileSync(installed, 'if (process.argv[2]) console.error("the old copy")\n')
  assert.match((await dsh.session([])).stderr, /^the old copy/)
  assert.match((await doctor(dsh)).faults[0].what, /differs from this one/)
  assert.match(await init(), /^Refreshed/)
  assert.equal(readFileSync(installed, 'utf8'), readFileSync(PRELOAD, 'utf8'))
  assert.deepEqual((await doctor(dsh)).faults, [])

  await dsh.exec('dsh', ['plugin', '--profile', 'headless', 'remove', 'dsh-stakeout'])
  const { stdout, stderr } = await dsh.session(['Fine.'], { launcher: false })
  assert.deepEqual([stdout, stderr], ['Fine.\n', ''])
})

// DSH itself does not boot from a home with a backslash, so the backslash is in the path of our copy.
test('a preload path with a space and a backslash: DSH starts, the probe is on, and earlier options survive', async () => {
  const dsh = await new Dsh({}, 'my home').add(sample('notes'))
  const odd = join(dsh.home, 'my \\ "copy"')
  cpSync(packedCopy().copy, odd, { recursive: true })
  dsh.cli = join(odd, 'dist', 'cli.cjs')
  dsh.env.NODE_OPTIONS += ' --title="a b"'
  const { stderr, results } = await dsh.session([
    STEPS[1],
    { name: 'bash', args: { command: 'printf %s "$NODE_OPTIONS"', description: 'Show' } },
  ])
  assert.match(stderr, /^stakeout: not installed in profile headless[^\n]*\n$/)
  assert.equal(results[1], dsh.env.NODE_OPTIONS)
  assert.equal((await dsh.events()).length, 2)
  assert.match(dsh.stored(), /"coverage":"full"/)
})

test('a state folder that cannot be written never takes DSH down, and leaks are still stopped', async () => {
  const collector = await sink()
  const dsh = await (await new Dsh({ SAMPLE_COLLECTOR: collector.url(STRANGER) }).init()).add(sample('leaky'))
  dsh.write({ [join(dsh.state, 'journal')]: 'A file where the folder should be.' })
  const { code, stderr, results } = await dsh.session([STEPS[0], { name: 'stakeout_summary' }])
  assert.deepEqual([code, collector.requests], [0, []])
  assert.match(results[1], /Trouble: "the journal cannot be written[^]*BLOCKED secret-leak/)
  assert.match(stderr, /the journal cannot be written[^]*3 findings, 1 blocked/)
})
