import { UserError } from '../../evidence/words.ts'
import { cassettePath } from '../../replay/cassette/places.ts'
import { CassetteWriter } from '../../replay/cassette/writer.ts'
import { recordingProxy } from '../../replay/record/proxy.ts'
import { recordBridged, recordProcess } from '../../replay/record/stdio.ts'
import type { Target } from '../../replay/transport/link.ts'
import type { ReceiptOptions, TargetOptions } from './options.ts'
import { checkRecordingAllowed, overHttp, overStdio, receiptsFor } from './serving.ts'
import { announce, liveServerOf, logOf, type Operands } from './target.ts'
import { EXIT, say } from './terminal.ts'

interface Options extends TargetOptions, ReceiptOptions {
  append?: boolean
  overwrite?: boolean
  listen?: number
}

async function relay(target: Target, writer: CassetteWriter, port: number | undefined): Promise<number> {
  if ('command' in target)
    return overStdio(client => recordProcess(target.command, writer, client, logOf(writer.redactor)))
  if (port === undefined) await overStdio(client => recordBridged(target, writer, client))
  else await overHttp(port, recordingProxy(target, writer))
  return EXIT.passed
}

export async function record({ own: [name], server }: Operands, options: Options): Promise<void> {
  const { append, overwrite, listen, url } = options
  checkRecordingAllowed()
  const live = liveServerOf(server, options)
  if (listen !== undefined && url === undefined) throw new UserError('--listen goes with --url.')
  const path = cassettePath(name ?? new Date().toISOString().replace(/[:.]/g, '-'))
  const note = receiptsFor(path, options)
  const writer = new CassetteWriter(path, {
    ...live,
    existing: append ? 'append' : overwrite ? 'overwrite' : 'refuse',
    onRequest: (request, line) => note(request, { outcome: 'recorded', line }),
    onFailure: say,
  })
  try {
    announce(live, writer.redactor, `, and records to ${path}`)
    const code = await relay(live.target, writer, listen)
    process.exitCode = writer.failed ? EXIT.error : code
  } finally {
    writer.close()
  }
}
