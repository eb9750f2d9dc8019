/** Our row as the operator set it. A bundle's patch has no say in it. */
import { isDeepStrictEqual } from 'node:util'
import { type Config, configSchema } from './config.ts'
import { ownRowIn } from './profile.ts'
import { check, validate } from './validate.ts'
import { isJsExpression } from './yaml.ts'
import { isRecord } from './values.ts'
import { MODES, ROW_ID } from './words.ts'

export interface Layer {
  path: string
  text: string | undefined
}

export interface OwnRow {
  name?: unknown
  disabled?: unknown
  config?: unknown
}

/** A later layer replaces whole fields of an earlier one. @throws UserError if a layer is not YAML. */
export function ownRowOf(layers: readonly Layer[]): OwnRow {
  return Object.assign({}, ...layers.map(({ path, text }) => ownRowIn(text, path))) as OwnRow
}

/** Runs the operator's `!!js` as DSH is about to. One that needs DSH's own context counts as absent here. */
function evaluate(value: unknown): unknown {
  if (isJsExpression(value)) {
    try {
      return new Function(`return (${value.__jsExpr})`)()
    } catch {
      return undefined
    }
  }
  if (Array.isArray(value)) return value.map(evaluate)
  return isRecord(value) ? Object.fromEntries(Object.entries(value).map(([key, each]) => [key, evaluate(each)])) : value
}

/** A disabled row means the mode `off`. @throws UserError that names the offending key. */
export function configOf(row: OwnRow): Config {
  const config = validate(configSchema, evaluate(row.config), `the config of row ${ROW_ID}`)
  if (evaluate(row.disabled)) config.runtime.mode = 'off'
  return config
}

/** How going from one row to the other would weaken stakeout, if it would. Runs no `!!js`: a plugin may have written it. */
export function looseningOf(before: OwnRow, after: OwnRow): string | undefined {
  if (after.disabled && !isDeepStrictEqual(before.disabled, after.disabled)) return "disables stakeout's row"
  if (isDeepStrictEqual(before.config, after.config)) return undefined
  const [was, now] = [check(configSchema, before.config), check(configSchema, after.config)]
  if (!('value' in was && 'value' in now)) return "changes stakeout's config"
  const { mode } = now.value.runtime
  if (MODES.indexOf(mode) < MODES.indexOf(was.value.runtime.mode)) return `lowers stakeout's mode to ${mode}`
  return isDeepStrictEqual({ ...was.value, runtime: { ...was.value.runtime, mode } }, now.value)
    ? undefined
    : "changes stakeout's config"
}
