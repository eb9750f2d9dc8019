import { type ChildProcess, spawn as spawnDirectly } from 'node:child_process'
import { once } from 'node:events'
import type { Readable, Writable } from 'node:stream'
import { spawn, spawnSync } from 'cross-spawn'
import { attempt } from '../../evidence/disk.ts'
import { dig } from '../../evidence/values.ts'
import { UserError } from '../../evidence/words.ts'
import { within } from '../../evidence/waiting.ts'
import { lines, tap } from './framing.ts'

const IS_WINDOWS = process.platform === 'win32'
/** For each step of a stop. Together they stay under the two seconds after which the SDK's client loses patience. */
const PATIENCE_MS = 800
/** Waits for our end of a pipe to close, which even SIGKILL brings about, and then ends the process group. */
const WATCHDOG = 'read _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"'

/** A stdio server, in a process group of its own, so that it ends with us even behind `npx` or a shell. */
export class ServerProcess {
  readonly input: Writable
  readonly output: Readable
  readonly #errors: Readable
  /** Its exit code: 0 if we had to end it, and 1 after a signal from elsewhere. */
  readonly exited: Promise<number>
  readonly #pid: number
  readonly #closed: Promise<unknown>
  readonly #watchdog: ChildProcess | undefined
  #isSignalled = false
  #stopped: Promise<void> | undefined

  /** `onLog` gets each line of its standard error. @throws UserError if the program cannot be started. */
  static async start(
    [command = '', ...args]: readonly string[],
    onLog: (line: string) => void,
  ): Promise<ServerProcess> {
    const child = spawn(command, args, { stdio: 'pipe', detached: !IS_WINDOWS, windowsHide: true })
    if (child.pid !== undefined) return new ServerProcess(child, child.pid, onLog)
    const [error] = (await once(child, 'error')) as [Error]
    const cause = dig(error, 'code')
    throw new UserError(`cannot start ${command}: ${cause === 'ENOENT' ? 'no such program' : String(cause)}`)
  }

  private constructor(child: ChildProcess, pid: number, onLog: (line: string) => void) {
    this.#pid = pid
    // A write to a server that has gone fails, and `exited` says so better.
    this.input = child.stdin!.on('error', () => {})
    this.output = child.stdout!
    this.#errors = child.stderr!
    void tap(
      this.#errors,
      lines(line => onLog(line ?? '')),
    )
    this.exited = new Promise(resolve =>
      child.on('exit', code => resolve(this.#isSignalled ? 0 : (code ?? 1))).on('error', () => resolve(1)),
    )
    this.#closed = new Promise(resolve => child.on('close', resolve))
    if (!IS_WINDOWS)
      this.#watchdog = spawnDirectly('/bin/sh', ['-c', WATCHDOG, String(pid)], {
        stdio: ['pipe', 'ignore', 'ignore'],
        detached: true,
      }).on('error', () => {})
  }

  /** Closes its input, then asks, then kills. `now` skips the first wait. Whatever it has started goes too. */
  stop(now = false): Promise<void> {
    if (now && this.#stopped) this.#signal('SIGTERM')
    return (this.#stopped ??= this.#stop(now))
  }

  async #stop(now: boolean): Promise<void> {
    this.input.end()
    if (!now) await within(PATIENCE_MS, this.exited)
    this.#signal('SIGTERM')
    await within(PATIENCE_MS, this.#closed)
    this.#signal('SIGKILL')
    await within(PATIENCE_MS, this.#closed)
    this.#watchdog?.kill('SIGKILL')
    for (const stream of [this.output, this.#errors]) stream.destroy()
  }

  /** The group may be gone already. */
  #signal(signal: NodeJS.Signals): void {
    this.#isSignalled = true
    if (IS_WINDOWS) spawnSync('taskkill', ['/pid', String(this.#pid), '/t', '/f'], { stdio: 'ignore' })
    else attempt(() => process.kill(-this.#pid, signal))
  }
}
