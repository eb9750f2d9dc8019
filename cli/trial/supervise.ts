/** Runs the stage, and leaves none of its processes behind. */
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { attempt } from '../../evidence/disk.ts'
import { thisCopy } from '../launch.ts'
import { launchEnv } from './isolation.ts'
import { GRACE_MS, type Observation, type Plan } from './plan.ts'

/** For the stage to start, and to read the journal at the end. */
const MARGIN_MS = 10_000
const MAX_OUTPUT = 64 * 1024 * 1024

/** In a namespace the first process takes all others with it. Elsewhere this reaches those that stayed in its group. */
function killTree(pid: number): void {
  if (process.platform === 'win32') spawnSync('taskkill', ['/pid', String(pid), '/t', '/f'])
  else attempt(() => process.kill(-pid, 'SIGKILL'))
}

/** `command` starts Node within the isolation. */
export async function supervise(
  [program = '', ...args]: string[],
  plan: Plan,
  signal: AbortSignal,
): Promise<Observation> {
  const stage = spawn(program, [...args, '--disable-sigusr1', join(thisCopy, 'dist', 'work-trial-stage.cjs')], {
    cwd: plan.root,
    env: launchEnv(),
    // A session of its own, with no way to the user's terminal.
    detached: true,
    windowsHide: true,
  })
  await once(stage, 'spawn')
  const output = { stdout: '', stderr: '' }
  await new Promise<void>(done => {
    for (const name of ['stdout', 'stderr'] as const) {
      stage[name].setEncoding('utf8').on('data', (text: string) => {
        output[name] += text
        if (output[name].length > MAX_OUTPUT || (name === 'stdout' && text.endsWith('\n'))) done()
      })
    }
    stage.on('close', () => done())
    signal.addEventListener('abort', () => done())
    setTimeout(done, signal.aborted ? 0 : plan.limitMs + GRACE_MS + MARGIN_MS).unref()
    // The input stays open: its end tells the stage that we are gone.
    stage.stdin.on('error', () => done()).write(`${JSON.stringify(plan)}\n`)
  })
  const ended = stage.exitCode === null && stage.signalCode === null ? once(stage, 'exit') : undefined
  killTree(stage.pid as number)
  for (const stream of stage.stdio) stream?.destroy()
  await ended

  return (
    attempt(() => JSON.parse(output.stdout) as Observation) ?? {
      ending: 'crashed',
      cause: `The trial's own process ended without a record. ${output.stderr.slice(0, 500)}`.trim(),
      gaps: [],
      scripts: [],
      tools: [],
      commands: [],
      routes: [],
      attempts: [],
      events: [],
      findings: [],
    }
  )
}
