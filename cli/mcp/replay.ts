import { clip, plural } from '../../evidence/text.ts'
import { UserError } from '../../evidence/words.ts'
import type { Cassette } from '../../replay/cassette/reader.ts'
import { checkUsageFile, noteUsage } from '../../replay/cassette/usage.ts'
import { CassetteWriter } from '../../replay/cassette/writer.ts'
import { IgnoredPaths } from '../../replay/differences.ts'
import { Catalogue } from '../../replay/play/catalogue.ts'
import { parseFault } from '../../replay/play/faults.ts'
import { explainMiss } from '../../replay/play/miss.ts'
import { Passthrough, type PassthroughOptions } from '../../replay/play/passthrough.ts'
import type { Playback } from '../../replay/play/player.ts'
import { replayService, serveStdio } from '../../replay/play/serve.ts'
import { Shelf } from '../../replay/play/shelf.ts'
import { titleOf } from '../../replay/rpc.ts'
import { Redactor } from '../../replay/secrets/redactor.ts'
import type { MatchOptions, ReceiptOptions, SecretOptions } from './options.ts'
import { checkRecordingAllowed, type Note, overHttp, overStdio, receiptsFor } from './serving.ts'
import { announce, liveServerOf, logOf, type Operands } from './target.ts'
import { EXIT, openCassette, say } from './terminal.ts'

interface Options extends MatchOptions, ReceiptOptions, SecretOptions {
  onMiss: 'error' | 'warn' | 'passthrough'
  timing: 'none' | 'recorded'
  speed?: number
  listen?: number
  requireAll?: boolean
  maxAge?: number
  usage?: string
  restoreSecrets?: boolean
  fault?: string[]
}

const DAY_MS = 86_400_000
const SHOWN_UNPLAYED = 10

function fail(reason: string): void {
  say(reason)
  process.exitCode = EXIT.failed
}

/** Going live takes two separate words from the user. */
function checkPassthrough(server: string[], { onMiss, listen, usage }: Options): void {
  if ((onMiss === 'passthrough') !== server.length > 0)
    throw new UserError("Passthrough needs both --on-miss passthrough and the server's command, after --.")
  if (server.length === 0) return
  if (listen !== undefined) throw new UserError('Passthrough works on stdio only, and not with --listen.')
  if (usage !== undefined)
    throw new UserError('--usage needs a cassette that does not change, so it excludes passthrough.')
  checkRecordingAllowed()
}

function checkAge({ header, path }: Cassette, maxAge: number | undefined): void {
  if (maxAge === undefined || (header && Date.now() - Date.parse(header.created) <= maxAge * DAY_MS)) return
  throw new UserError(
    `${path} dates from ${header?.created ?? 'an unknown time'}, which is past --max-age. Record it again.`,
  )
}

function passthroughTo(command: string[], { path, salt }: Cassette, note: Note, options: Options): PassthroughOptions {
  const live = liveServerOf(command, options)
  const redactor = new Redactor(salt, live.secrets)
  return {
    command,
    openWriter() {
      announce(live, redactor, `, and adds to ${path}`)
      return new CassetteWriter(path, { ...live, existing: 'append', onFailure: fail })
    },
    onLog: logOf(redactor),
    onForward(request, line) {
      // It learns the request's secrets, which the server may log.
      redactor.redact(request)
      note(request, { outcome: 'passthrough', line })
    },
    onFailure: reason => fail(`passthrough failed: ${redactor.redact(reason)}`),
  }
}

function reportUnplayed(shelf: Shelf): void {
  const unplayed = shelf.unplayed()
  for (const { line, request } of unplayed.slice(0, SHOWN_UNPLAYED))
    say(`never asked for: ${clip(shelf.redactor.redact(titleOf(request)), 200)}, on line ${line}`)
  if (unplayed.length > 0) fail(`${plural(unplayed.length, 'recording')} went unplayed`)
}

export async function replay({ own: [name], server }: Operands, options: Options): Promise<void> {
  const { onMiss, timing, speed, listen, usage, allowRepeats, restoreSecrets } = options
  if (name === undefined) throw new UserError('Give the cassette before --.')
  checkPassthrough(server, options)
  if (usage !== undefined) checkUsageFile(usage)
  const ignored = new IgnoredPaths(options.ignore)
  const faults = (options.fault ?? []).map(parseFault)
  const catalogue = new Catalogue(ignored)
  const cassette = openCassette(name, catalogue.add)
  checkAge(cassette, options.maxAge)
  // A line lost in the middle may be the first of several equal requests, whose answers then come out of turn.
  if ([...cassette.unreadable].some(line => line < cassette.lineCount)) process.exitCode = EXIT.incomplete
  const shelf = new Shelf(catalogue, cassette.salt, allowRepeats)
  const note = receiptsFor(cassette.path, options)

  const playback: Playback = {
    cassette,
    shelf,
    ignored,
    faults,
    restoreSecrets,
    pace: speed === undefined ? Number(timing === 'recorded') : 1 / speed,
    onHit(request, { exchange: { line }, ...details }) {
      note(request, { outcome: 'replayed', line, ...details })
    },
    onMiss(request, miss) {
      const { reason, nearest, paths, recorded } = miss
      note(request, { outcome: 'miss', reason, line: nearest?.line, paths, recorded })
      ;(onMiss === 'warn' ? say : fail)(`miss: ${explainMiss(miss)}`)
    },
  }

  if (listen === undefined) {
    const live = server.length > 0 ? passthroughTo(server, cassette, note, options) : undefined
    await overStdio(client =>
      serveStdio(playback, client, live && ((questions, push) => new Passthrough(live, questions, push))),
    )
  } else {
    const { handle, stop } = replayService(playback)
    await overHttp(listen, handle)
    stop()
  }
  if (usage !== undefined) noteUsage(usage, cassette, shelf.played)
  if (options.requireAll) reportUnplayed(shelf)
}
