import * as z from 'zod/mini'
import { normalHost } from './destination.ts'
import { validate } from './validate.ts'
import { parseYaml } from './yaml.ts'
import { CAPABILITIES, RULES, UserError } from './words.ts'

export const CONTRACT_VERSION = 1

const host = z.pipe(
  z
    .string()
    .check(
      z.regex(
        /^(?:\*|(?:\*\.)?[\w.-]+|\[?[\da-f]*:[\da-f]*:[\da-f:.]*\]?|[/\\].+)$/i,
        'expected a host or *.domain, with no scheme, port or path',
      ),
    ),
  z.transform(normalHost),
)
const path = z
  .string()
  .check(
    z.regex(
      /^(?:(?:~|\$(?:DSH_HOME|WORKSPACE|TMP))(?:[/\\][^*]*)?|(?:[/\\]|[A-Za-z]:)[^*]*)$/,
      'expected a file or folder that starts with /, ~, $DSH_HOME, $WORKSPACE or $TMP, with no *',
    ),
  )
const name = z.string().check(z.minLength(1))

/** A list that is absent sets no limit; an empty one allows nothing. */
const limits = {
  capabilities: z.optional(z.array(z.enum(CAPABILITIES))),
  hosts: z.optional(z.array(host)),
  paths: z.optional(z.strictObject({ read: z.optional(z.array(path)), write: z.optional(z.array(path)) })),
  programs: z.optional(z.array(name)),
}
const secrets = z.optional(z.record(name, z.array(host)))

/** The `stakeout` field of a plugin's package.json. Its `secrets` are a request, and grant nothing. */
export const declarationSchema = z.strictObject({ ...limits, secrets })

export const contractSchema = z.strictObject({
  version: z.literal(CONTRACT_VERSION),
  plugin: name,
  enforce: z.optional(z.boolean()),
  ...limits,
  /** By secret's name, the hosts that it may go to. */
  secrets,
  /** Warnings that the operator has accepted. */
  accepted: z.optional(z.array(z.strictObject({ rule: z.enum(RULES), target: name }))),
})

export type Declaration = z.output<typeof declarationSchema>
export type Limits = Omit<Declaration, 'secrets'>
export type Contract = z.output<typeof contractSchema>
/** What holds for a plugin, once its declaration and the operator's contract are joined. */
export type Terms = Omit<Contract, 'version' | 'plugin'>

/** @throws UserError that names the file and the key. */
export function parseContract(text: string, file: string, plugin?: string): Contract {
  const contract = validate(contractSchema, parseYaml(text, file), file)
  if (plugin !== undefined && contract.plugin !== plugin) throw new UserError(`${file}: plugin: expected "${plugin}"`)
  return contract
}

/** The operator's keys replace the plugin's. An enforced contract stands alone, since a plugin can edit its manifest. */
export function joinTerms(contract: Contract | undefined, declaration: Declaration | undefined): Terms {
  const { secrets: _requested, ...declared } = (contract?.enforce ? undefined : declaration) ?? {}
  const { version: _version, plugin: _plugin, ...terms } = contract ?? {}
  return { ...declared, ...terms }
}
