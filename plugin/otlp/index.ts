import { dig } from '../../evidence/values.ts'
import type { Context } from '../host.ts'
import type { Post } from '../post.ts'

/** Sends the run's records to an OpenTelemetry collector. With no `otlp.url`, none of that code is even loaded. */
export function startOtlp(ctx: Context, { probe, config: { otlp }, say }: Post): void {
  const { url } = otlp
  if (!url) return
  ctx.effect(() => {
    const started = import('./export.ts')
      .then(({ startExport }) => startExport(probe, { ...otlp, url }, say))
      .catch((error: unknown) => say(`the OTLP export could not start (${String(dig(error, 'code') ?? 'bad set-up')})`))
    return async () => (await started)?.()
  })
}
