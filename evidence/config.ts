import * as z from 'zod/mini'
import { namesRule } from './tool-rules.ts'
import { DECISIONS, MODES, RULES } from './words.ts'

export const ALERT_FORMATS = ['json', 'slack', 'dingtalk', 'feishu'] as const
const OTLP_SUBJECTS = ['findings', 'decisions', 'status', 'events'] as const

const between = (least: number, most: number): z.ZodMiniInt => z.int().check(z.gte(least), z.lte(most))

const runtime = z.strictObject({
  mode: z._default(z.enum(MODES), 'protect'),
  envReads: z._default(z.boolean(), false),
  failureMode: z._default(z.enum(['deny', 'allow']), 'deny'),
  postResponseMode: z._default(z.enum(['audit', 'block-malicious']), 'audit'),
  attribution: z.prefault(z.strictObject({ toolOwners: z._default(z.record(z.string(), z.string()), {}) }), {}),
  ownerPolicies: z._default(z.record(z.string(), z.strictObject({ minimumDecision: z.enum(DECISIONS) })), {}),
})

const decisions = z._default(z.record(z.string().check(z.regex(/\S/)), z.enum(DECISIONS)), {})
const rules = z._default(
  z.record(z.string(), z.enum(DECISIONS)).check(
    z.superRefine((entries, context) => {
      for (const key of Object.keys(entries).filter(each => !namesRule(each)))
        context.addIssue({ code: 'custom', path: [key], message: 'no such rule' })
    }),
  ),
  {},
)
const guard = z.strictObject({ rules, paths: decisions, hosts: decisions, commands: decisions })

const address = z.optional(z.url({ protocol: /^https?$/ }))

const alerts = z.strictObject({
  url: address,
  format: z._default(z.enum(ALERT_FORMATS), 'json'),
  secret: z.optional(z.string().check(z.trim())),
  rules: z.optional(z.array(z.enum(RULES))),
  dedupeWindowMs: z._default(between(0, 86_400_000), 600_000),
  maxPerMinute: z._default(between(1, 600), 10),
  timeoutMs: z._default(between(100, 60_000), 5000),
  retries: z._default(between(0, 5), 2),
})

/** A variable that is not set leaves its header out, and the line break at the end of a token's file is no part of it. */
const headerValue = z.optional(z.union([z.string().check(z.trim(), z.regex(/^[\t -~]*$/)), z.number()]))

const otlp = z.strictObject({
  url: address,
  headers: z._default(z.record(z.string().check(z.regex(/^[\w!#$%&'*+.^`|~-]+$/)), headerValue), {}),
  send: z._default(z.array(z.enum(OTLP_SUBJECTS)), [...OTLP_SUBJECTS]),
  attributes: z._default(z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])), {}),
  compression: z._default(z.enum(['none', 'gzip']), 'none'),
  timeoutMs: z._default(between(100, 60_000), 10_000),
})

/** A key with nothing after it reads as `null` in YAML, and means the same as leaving it out. */
const section = <T extends z.ZodMiniType>(schema: T): z.ZodMiniType<z.output<T>> =>
  z.pipe(
    z.transform((value: unknown) => value ?? {}),
    schema as z.ZodMiniType<z.output<T>, object>,
  )

export const configSchema = section(
  z.strictObject({
    runtime: z.prefault(section(runtime), {}),
    guard: z.prefault(section(guard), {}),
    alerts: z.prefault(section(alerts), {}),
    otlp: z.prefault(section(otlp), {}),
  }),
)

export type Config = z.output<typeof configSchema>
export type AlertConfig = Config['alerts']
export type OtlpConfig = Config['otlp']
