import { dig } from '../../evidence/values.ts'
import type { Context } from '../host.ts'
import type { Post } from '../post.ts'

/** Sends the run's records to an OpenTelemetry collector. With no `otlp.url`, none of that code is even loaded. */
export function startOtlp(ctx: Context, { probe, insider, audit, config: { otlp }, say }: Post): void {
  function onTrouble(problem: string | undefined): void {
    insider.trouble('otlp', problem)
    if (problem !== undefined) say(problem)
  }

  onTrouble(undefined)
  const { url } = otlp
  if (!url) return
  ctx.effect(() => {
    const started = import('./export.ts')
      .then(({ startExport }) => startExport(probe, { ...otlp, url }, onTrouble))
      .catch((error: unknown) => onTrouble(`the OTLP export could not start (${String(dig(error, 'code'))})`))
    return async () => {
      audit.flush()
      await (
        await started
      )?.()
    }
  })
}
