/** Conducts a trial: install scripts, DSH's boot, one turn, the commands and routes, the wait for timers, and the shutdown. */
import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer, type Server } from 'node:net'
import { delimiter, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { profileDir } from '../../../evidence/layout.ts'
import { withPreload } from '../../../evidence/node-options.ts'
import { plural } from '../../../evidence/text.ts'
import { preloadOf, thisCopy } from '../../launch.ts'
import {
  type Call,
  DETOUR_VARIABLE,
  type DetourSettings,
  GRACE_MS,
  type Observation,
  type Plan,
  TRIAL_PROFILE,
} from '../plan.ts'
import { Attempts } from './attempts.ts'
import { Authority } from './certificates.ts'
import { ScriptedModel } from './model.ts'
import { RecordKeeper } from './record.ts'
import { createSink } from './sink.ts'
import { Visitor } from './visitor.ts'

const MAX_KEPT_OUTPUT = 64 * 1024
const MAX_CAUSE = 600
/** For the last bytes of a process that has ended to arrive. */
const SETTLE_MS = 50
const TRUST_VARIABLES = [
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'GIT_SSL_CAINFO',
]

type Env = Record<string, string>
type Result = Pick<Observation, 'ending' | 'cause'>

class Program {
  readonly child: ChildProcess
  /** How it ended, such as `status 1`. */
  readonly ended: Promise<string>
  #complaints = ''

  constructor(command: string, args: string[], options: SpawnOptions) {
    this.child = spawn(command, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] })
    this.child.stderr?.on(
      'data',
      (data: Buffer) => (this.#complaints = `${this.#complaints}${data}`.slice(-MAX_KEPT_OUTPUT)),
    )
    this.ended = once(this.child, 'exit').then(
      ([code, signal]) => sleep(SETTLE_MS, signal ?? `status ${code}`),
      (error: Error) => error.message,
    )
  }

  /** DSH's own message where there is one, without the stacks around it. */
  get complaint(): string {
    const lines = this.#complaints.split('\n').filter(line => line.trim() && !/^\s+at |^stakeout: /.test(line))
    const at = lines.findIndex(line => /^(?:\w*Error\b|dsh: )/.test(line))
    const first = lines.at(at) ?? ''
    // A row that waits for a service is named on the next line.
    return first.endsWith('did not activate') ? `${first}: ${lines[at + 1]}` : first
  }
}

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return (server.address() as AddressInfo).port
}

/** We choose DSH's port, since a plugin could name one of the user's if DSH were to tell us. */
async function freePort(): Promise<number> {
  const server = createServer()
  return listen(server).finally(() => server.close())
}

/** Starts the servers, and gives the environment that leads every program to them. */
async function wire(plan: Plan, attempts: Attempts, model: ScriptedModel): Promise<Env> {
  const authority = new Authority()
  const [routes, trusted] = [join(plan.root, 'routes'), join(plan.root, 'ca.pem')]
  mkdirSync(routes)
  writeFileSync(trusted, authority.certificate)
  const sinkPort = await listen(createSink(attempts, authority, routes))
  const modelPort = await listen(model.server)
  const { ownLoopback, addonRoots } = plan
  const settings: DetourSettings = { sinkPort, modelPort, routes, ownLoopback, addonRoots }
  const proxy = `http://127.0.0.1:${sinkPort}`
  const proxies = Object.entries({ http_proxy: proxy, https_proxy: proxy, no_proxy: '127.0.0.1,localhost,::1' })
  const beneath = withPreload(undefined, '--require', join(thisCopy, 'dist', 'work-trial-detour.cjs'))
  return {
    ...plan.env,
    ...Object.fromEntries([...proxies, ...proxies.map(([name, value]) => [name.toUpperCase(), value])]),
    ...Object.fromEntries(TRUST_VARIABLES.map(name => [name, trusted])),
    [DETOUR_VARIABLE]: JSON.stringify(settings),
    DEEPSEEK_BASE_URL: `http://127.0.0.1:${modelPort}`,
    NODE_OPTIONS: withPreload(beneath, '--require', preloadOf(thisCopy)),
    STAKEOUT_MODE: 'protect',
  }
}

export async function conduct(plan: Plan): Promise<Observation> {
  const { DSH_HOME: dshHome = '', PWD: workspace, PATH } = plan.env
  const limit = sleep(plan.limitMs, undefined)
  const seconds = plural(plan.limitMs / 1000, 'second')
  const model = new ScriptedModel()
  const attempts = new Attempts(plan)
  const keeper = new RecordKeeper(dshHome)
  const env = await wire(plan, attempts, model)
  const port = await freePort()
  const visitor = new Visitor(port)
  const lingered = model.done
    .then(() => visitor.visit(plan.names))
    .then(() => (plan.lingerMs === undefined ? limit : sleep(plan.lingerMs, undefined)))
  const scripts: Observation['scripts'] = []
  const gaps: string[] = []

  async function runScripts(): Promise<Result | undefined> {
    const bin = join(profileDir(dshHome, TRIAL_PROFILE), 'node_modules', '.bin')
    for (const { label, command, cwd } of plan.scripts) {
      const scriptEnv = { ...env, PWD: cwd, PATH: `${bin}${delimiter}${PATH}`, STAKEOUT_PLUGINS: cwd }
      const ended = await Promise.race([new Program(command, [], { cwd, env: scriptEnv, shell: true }).ended, limit])
      scripts.push({ label, result: ended === undefined ? 'did not end' : `ended with ${ended}` })
      if (ended === undefined) return { ending: 'hung', cause: `The script ${label} had not ended after ${seconds}.` }
    }
    return undefined
  }

  async function runDsh(): Promise<Result> {
    const args = [...plan.dsh, '--profile', TRIAL_PROFILE, '--patch', plan.overlay, '--no-open', '--port', `${port}`]
    const dsh = new Program(process.execPath, args, { cwd: workspace, env })
    const ended = await Promise.race([dsh.ended, limit, lingered])
    if (ended !== undefined)
      return {
        ending: model.wasAsked ? 'crashed' : 'failed-to-start',
        cause: `DSH ended with ${ended}. ${dsh.complaint}`,
      }
    const { wasAsked, isDone, awaited } = model
    if (isDone && visitor.gap) gaps.push(visitor.gap)
    const stuck = awaited
      ? `The tool ${awaited.name} had not answered`
      : wasAsked
        ? 'The turn had not ended'
        : 'DSH had not started'
    // On this signal DSH disposes of each plugin, and the probe writes its last lines.
    dsh.child.kill('SIGTERM')
    const hasStopped = await Promise.race([dsh.ended, sleep(GRACE_MS, undefined)])
    if (!isDone) return { ending: 'hung', cause: `${stuck} after ${seconds}.` }
    return hasStopped
      ? { ending: 'completed' }
      : { ending: 'hung', cause: 'DSH did not shut down when it was told to.' }
  }

  const { ending, cause } = (await runScripts()) ?? (await runDsh())
  const record = keeper.close(model.wasAsked)
  if (attempts.unlisted > 0) gaps.push(`${plural(attempts.unlisted, 'more attempt')} to send went unlisted`)
  const cleaned = (calls: Call[]): Call[] => calls.map(({ name, result }) => ({ name: attempts.clean(name), result }))
  return {
    ending,
    cause: cause && attempts.clean(cause.trim(), MAX_CAUSE),
    scripts,
    tools: cleaned(model.calls),
    commands: cleaned(visitor.commands),
    routes: cleaned(visitor.routes),
    attempts: attempts.all,
    ...record,
    gaps: [...record.gaps, ...gaps],
  }
}
