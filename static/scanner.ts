/** The scanner as its callers see it. All reading and parsing happens in a child process, which may die. */
import { spawn, type ChildProcessByStdio } from 'node:child_process'
import { join, resolve } from 'node:path'
import type { Readable, Writable } from 'node:stream'
import type { CodeReport, ScanReport } from '../evidence/scan-report.ts'
import { UserError } from '../evidence/words.ts'
import { LIMITS } from './limits.ts'
import type { ScanRequest } from './sources/target.ts'
import type { Answer, Job } from './worker.ts'

declare const BUNDLED: true | undefined

const WORKER = join(import.meta.dirname, typeof BUNDLED === 'undefined' ? 'worker.ts' : 'scan-worker.cjs')
const MAX_CRASHES = 4
/** A worker with no job gives its memory back after this long. */
const IDLE_MS = 30_000
/** Syntax trees live until their package is done, and a large young generation spares copying them. */
const NODE_FLAGS = [
  '--min-semi-space-size=32',
  '--max-semi-space-size=32',
  '--initial-old-space-size=128',
  '--no-parallel-scavenge',
  '--max-old-space-size=8192',
  '--no-warnings',
]

/** For a Node process of our own, in which no preload runs. */
export const plainNodeEnvironment = (): NodeJS.ProcessEnv => ({
  ...process.env,
  NODE_OPTIONS: undefined,
  ELECTRON_RUN_AS_NODE: '1',
})

type Ending = { report: ScanReport } | { error: string } | { crashedOn: string }

export interface BatchOptions {
  /** The most targets that the batch may have. */
  limit?: number
  signal?: AbortSignal
  /** The report for a target that needs no scan. */
  known?: (request: ScanRequest) => ScanReport | undefined | Promise<ScanReport | undefined>
  /** Told before each target is scanned. */
  onProgress?: (target: string, index: number, total: number) => void
}

/** Keeps one worker between scans, and runs them one at a time. Close it when done. */
export class Scanner {
  #worker: ChildProcessByStdio<Writable, Readable, Readable> | undefined
  #queue: Promise<unknown> = Promise.resolve()
  #closed = false
  #idle: NodeJS.Timeout | undefined

  #start(): ChildProcessByStdio<Writable, Readable, Readable> {
    const worker = spawn(process.execPath, [...NODE_FLAGS, WORKER], {
      env: plainNodeEnvironment(),
      windowsHide: true,
    })
    worker.stdout.setEncoding('utf8')
    // A write to a worker that has died fails; its `close` event reports that.
    worker.stdin.on('error', () => {})
    worker.on('close', () => this.#worker === worker && (this.#worker = undefined))
    return worker
  }

  #ask(job: Job, signal?: AbortSignal): Promise<Ending> {
    if (this.#closed || signal?.aborted) return Promise.resolve({ error: 'The scan was stopped.' })
    clearTimeout(this.#idle)
    // A single-file host is its own `execPath`, and would start again in the worker's place.
    if (process.getBuiltinModule('node:sea')?.isSea())
      return Promise.resolve({ error: 'A single-file DSH cannot run the scanner. Use "stakeout scan".' })
    const worker = (this.#worker ??= this.#start())
    let end: (ending: Ending) => void
    const promise = new Promise<Ending>(settle => (end = settle))
    let [pending, complaint] = ['', '']
    let parsing: string | undefined
    const stop = (error: string): void => {
      this.#worker = undefined
      worker.kill('SIGKILL')
      end({ error })
    }
    const onData = (chunk: string): void => {
      const lines = chunk.split('\n')
      lines[0] = pending + lines[0]
      pending = lines.pop() ?? ''
      for (const answer of lines.map(line => JSON.parse(line) as Answer)) {
        if ('parsing' in answer) parsing = answer.parsing
        else end(answer)
      }
    }
    const onComplaint = (chunk: Buffer): void => void (complaint ||= /^\w*Error\b.*/m.exec(String(chunk))?.[0] ?? '')
    const onClose = (): void =>
      end(
        parsing === undefined
          ? { error: `The scanner's process stopped. ${complaint}`.trim() }
          : { crashedOn: parsing },
      )
    const onError = (error: Error): void => stop(`The scanner's process could not start: ${error.message}`)
    const onAbort = (): void => stop('The scan was stopped.')
    const timer = setTimeout(
      stop,
      LIMITS.secondsPerTarget * 1000,
      `The scan took over ${LIMITS.secondsPerTarget} seconds.`,
    )
    worker.on('close', onClose).on('error', onError)
    worker.stdout.on('data', onData)
    worker.stderr.on('data', onComplaint)
    signal?.addEventListener('abort', onAbort)
    worker.stdin.write(`${JSON.stringify(job)}\n`)
    return promise.finally(() => {
      clearTimeout(timer)
      this.#idle = setTimeout(stop, IDLE_MS, 'The scanner was idle.').unref()
      worker.off('close', onClose).off('error', onError)
      worker.stdout.off('data', onData)
      worker.stderr.off('data', onComplaint)
      signal?.removeEventListener('abort', onAbort)
    })
  }

  #run(target: string, job: Job, signal?: AbortSignal): Promise<ScanReport> {
    const run = async (): Promise<ScanReport> => {
      let ending = await this.#ask(job, signal)
      while ('crashedOn' in ending && job.fatal.push(ending.crashedOn) <= MAX_CRASHES)
        ending = await this.#ask(job, signal)
      if ('report' in ending) return ending.report
      const { failedReport } = await import('./report/assess.ts')
      return failedReport(
        target,
        'error' in ending ? ending.error : `Over ${MAX_CRASHES} of its files crash the parser.`,
      )
    }
    return (this.#queue = this.#queue.then(run, run))
  }

  /** Never rejects for a bad target: its report then has an `error`, and is not a pass. */
  scan(request: ScanRequest, signal?: AbortSignal): Promise<ScanReport> {
    return this.#run(request.target, { request: { ...request, cwd: resolve(request.cwd ?? '.') }, fatal: [] }, signal)
  }

  /** Scans JavaScript or TypeScript that is no file, such as a program that the model wrote, as host code. */
  scanCode(code: string, signal?: AbortSignal): Promise<CodeReport> {
    return this.#run('code', { code, fatal: [] }, signal)
  }

  close(): void {
    this.#closed = true
    this.#worker?.kill('SIGKILL')
  }
}

/** Scans each target, in order. @throws UserError for too many targets, or the same one twice. */
export async function scanBatch(
  requests: readonly ScanRequest[],
  { limit = LIMITS.targetsByCommand, signal, known, onProgress }: BatchOptions = {},
): Promise<ScanReport[]> {
  if (requests.length > limit)
    throw new UserError(`A batch takes at most ${limit} targets, and this one has ${requests.length}.`)
  const keys = requests.map(({ target, ref, cwd = '.' }) => `${resolve(cwd, target)}#${ref}`)
  const repeated = keys.findIndex((key, index) => keys.indexOf(key) < index)
  if (repeated >= 0) throw new UserError(`Target ${repeated + 1} repeats an earlier one.`)
  const scanner = new Scanner()
  try {
    const reports: ScanReport[] = []
    for (const request of requests) {
      onProgress?.(request.target, reports.length, requests.length)
      reports.push((await known?.(request)) ?? (await scanner.scan(request, signal)))
    }
    return reports
  } finally {
    scanner.close()
  }
}
