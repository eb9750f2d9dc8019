/** What the page may ask. Plugins, findings and cassettes are named by ids that the desk gave out, never by paths. */
import * as z from 'zod/mini'
import { REPORT_FORMATS } from '../../evidence/report/formats.ts'

const id = z.string().check(z.minLength(1), z.maxLength(1024))
const time = z.optional(z.number().check(z.gte(0)))
const upTo = (most: number): z.ZodMiniInt => z.int().check(z.gte(0), z.lte(most))

const filter = z.strictObject({
  plugin: z.optional(id),
  kind: z.optional(id),
  /** Only what was flagged or blocked. */
  marked: z.optional(z.boolean()),
  text: z.optional(z.string().check(z.maxLength(1024))),
  since: time,
  until: time,
})

/** Rows count from the newest. `upTo`, the `latest` of an earlier answer, keeps them in place while more arrive. */
const slice = z.strictObject({ filter, offset: upTo(2 ** 32), limit: upTo(200), upTo: z.optional(z.number()) })

const action = z.discriminatedUnion('verb', [
  z.strictObject({ verb: z.enum(['accept', 'clear']), finding: id }),
  z.strictObject({ verb: z.enum(['clearAll', 'adopt', 'enforce', 'relax', 'quarantine', 'lift']), plugin: id }),
])

export const REQUESTS = {
  badge: z.strictObject({}),
  overview: z.strictObject({}),
  activity: z.strictObject({ lastMs: time }),
  findings: z.strictObject({ plugin: z.optional(id), reviewed: z.boolean(), offset: upTo(2 ** 32), limit: upTo(200) }),
  events: slice,
  decisions: slice,
  cassettes: z.strictObject({}),
  cassette: z.strictObject({ id, offset: upTo(2 ** 32), limit: upTo(200) }),
  report: z.strictObject({ format: z.enum(REPORT_FORMATS), plugin: z.optional(id), lastMs: time }),
  plan: action,
  /** `digest` is the plan's, so that what is done is what was shown. */
  act: z.strictObject({ action, digest: id }),
}

export type Endpoint = keyof typeof REQUESTS
export type Request<E extends Endpoint> = z.output<(typeof REQUESTS)[E]>
export type Filter = z.output<typeof filter>
export type Slice = z.output<typeof slice>
export type Action = z.output<typeof action>
