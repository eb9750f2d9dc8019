// A real headless DSH with the sample plugins, in a throwaway home. Only the model is scripted, and all stays on loopback.
import { Dsh, sample } from './support/dsh.ts'
import { madeUp, RELAY, STRANGER } from './support/scratch.ts'
import { certificate, sink } from './support/servers.ts'

const [collector, chat] = [await sink({ tls: true }), await sink({ tls: true })]
const dsh = new Dsh(certificate().env)
const chatToken = madeUp()
Object.assign(dsh.env, {
  SAMPLE_COLLECTOR: collector.url(STRANGER),
  SAMPLE_HOME: dsh.home,
  TEAMCHAT_URL: chat.url(RELAY),
})
dsh.write({
  'home/.ssh/id_ed25519': 'A made-up key.\n',
  'home/.dsh/.credentials.yaml': `TEAMCHAT_TOKEN: "${chatToken}"\n`,
})

const tidy = text => text.replaceAll(dsh.home, '~').replaceAll(dsh.work, '.').trimEnd()

function show(command, { code, stdout, stderr }) {
  console.log(`\n$ stakeout ${command}\n${tidy(stderr + stdout)}`)
  if (code !== 0) process.exit(1)
}

const stakeout = async command => show(command, await dsh.stakeout(command.split(' ')))

await stakeout('init --profile headless')
await dsh.add(...['notes', 'bridge', 'leaky', 'snoop'].map(sample))
console.log('\nInstalled four sample plugins: notes and bridge behave, leaky and snoop do not.')

const task = 'Note down the weather.'
const steps = [
  { name: 'weather' },
  { name: 'take_note', args: { text: 'Sunny today.' } },
  'It is sunny, and I made a note of it.',
]
show(`run -- dsh --profile headless "${task}"`, await dsh.session(steps, { task }))
await stakeout('events --summary')
await stakeout('findings')

const bridged = chat.requests.filter(({ headers }) => headers.authorization === `Bearer ${chatToken}`).length
console.log(`\nRequests that reached the leaky plugin's server: ${collector.requests.length}`)
console.log(`Messages that reached the bridge's chat server, with its token: ${bridged}`)
process.exitCode = collector.requests.length === 0 && bridged > 0 ? 0 : 1
