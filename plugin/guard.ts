/** Judges tool calls: gathers what the pure judge needs to know of this machine, and has the scanner read code. */
import { homedir, tmpdir } from 'node:os'
import { resolve } from 'node:path'
import type { Config } from '../evidence/config.ts'
import { dshHome } from '../evidence/home.ts'
import type { Insider } from '../evidence/insider.ts'
import { placeFinder } from '../evidence/places.ts'
import { harvestVariables } from '../evidence/secrets/harvest.ts'
import { type Secret, Vault } from '../evidence/secrets/vault.ts'
import type { SendAct, Surroundings, ToolCall } from '../judge/tools/acts.ts'
import { readEffects } from '../judge/tools/code.ts'
import { failure, type Verdict, weigh } from '../judge/tools/concerns.ts'
import { unmarked } from '../judge/tools/marks.ts'
import { resolvePath } from '../judge/tools/paths.ts'
import { GUARDED_CREDENTIALS, GUARDED_START_UPS } from '../judge/tools/places.ts'
import { readCall } from '../judge/tools/readers/index.ts'
import { Trace } from '../judge/tools/trace.ts'
import { verdictOf } from '../judge/tools/verdict.ts'
import { Scanner } from '../static/scanner.ts'

export type { ToolCall, Verdict }

export interface GuardOptions {
  env?: NodeJS.ProcessEnv
  /** Where DSH's own web server listens. */
  hostUrl?: string
  scanner?: Pick<Scanner, 'scanCode' | 'close'>
  /** A running probe knows more secrets and endpoints than the environment holds. */
  probe?: Pick<Insider, 'secretsIn' | 'endpoints'>
}

export interface Guard {
  /** Never rejects: its own failure becomes the configured `failureMode`. It decides whatever the mode is. */
  judge(call: ToolCall, onRequests?: (requests: SendAct[]) => void): Promise<Verdict>
  /** The known secrets whose values stand in a text. */
  secretsIn(text: string): Secret[]
  /** Ends the scanner's process, which starts with the first call that holds JavaScript. */
  close(): void
}

const DEFAULT_HOST_URL = 'http://127.0.0.1:3080'
const MAX_SNIPPETS = 16
const SCAN_TIMEOUT_MS = 10_000

/** In the judge's spelling. A Windows path keeps its drive on any system. */
const absolute = (path: string): string => resolvePath(resolvePath('/', resolve()), unmarked(path))

function surroundingsOf(env: NodeJS.ProcessEnv, hostUrl: string, probe: GuardOptions['probe']): Surroundings {
  const home = absolute(env.HOME ?? homedir())
  const { secrets, endpoints } = harvestVariables(env)
  const vault = new Vault()
  const secretVariables = new Map<string, Secret>(
    secrets.map(found => [found.name, vault.learn(found, 'environment', true)]),
  )
  const plain = Object.entries(env).filter(([name]) => !secretVariables.has(name))
  return {
    home,
    dshHome: absolute(dshHome({ DSH_HOME: env.DSH_HOME?.trim() ? env.DSH_HOME : `${home}/.dsh` })),
    temp: absolute(env.TMPDIR || tmpdir()),
    hostUrl,
    variables: new Map(plain.map(([name, value = '']) => [name, unmarked(value)])),
    secretVariables,
    get endpoints() {
      return probe?.endpoints() ?? endpoints
    },
    secretsIn: probe?.secretsIn ?? (text => vault.scan(text).map(({ secret }) => secret)),
    credentialAt: placeFinder(GUARDED_CREDENTIALS, [home]),
    persistenceAt: placeFinder(GUARDED_START_UPS, [home]),
  }
}

/** Reads the environment once. */
export function createGuard(
  config: Config,
  { env = process.env, hostUrl, scanner = new Scanner(), probe }: GuardOptions = {},
): Guard {
  const surroundings = surroundingsOf(env, hostUrl ?? (env.DSH_WEB_URL || DEFAULT_HOST_URL), probe)
  return {
    secretsIn: surroundings.secretsIn,
    async judge(call, onRequests) {
      try {
        const trace = new Trace(surroundings, absolute(call.cwd ?? '.'))
        readCall(call, trace)
        // Code can start more code, so the list grows while it is read.
        for (const [index, snippet] of trace.snippets.entries()) {
          if (index === MAX_SNIPPETS) {
            trace.doubt('effort')
            break
          }
          readEffects(await scanner.scanCode(snippet.code, AbortSignal.timeout(SCAN_TIMEOUT_MS)), snippet, trace)
        }
        onRequests?.(trace.acts.filter(act => act.kind === 'send'))
        return verdictOf(trace, config.guard)
      } catch {
        return weigh([failure(config)])
      }
    },
    close: () => scanner.close(),
  }
}
