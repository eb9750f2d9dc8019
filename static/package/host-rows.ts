/** The rows of DSH's own configuration that a patch must not weaken. */
import { ROW_ID } from '../../evidence/words.ts'

const PROTECTIONS = new Set([
  ROW_ID,
  'approval',
  'sandbox',
  'sandbox-policy',
  'bash-sandbox',
  'pwsh-sandbox',
  'fs-sandbox',
])
const CORE_ROW =
  /^(?:llm(?:-.+)?|agent(?:-.+)?|tools|tool-(?:bash|pwsh|fs|web)|system-prompt|session(?:-persistence.*|-telemetry.*)?|credentials|settings|subprocess|permission|shell-env|web|web-search-deepseek|webserver|web-runtime|connection|api-gateway|code-runtime|fs-observation-policy)$/

export const isProtectionRow = (id: string): boolean => PROTECTIONS.has(id)
export const isCoreRow = (id: string): boolean => CORE_ROW.test(id) || isProtectionRow(id)

/** The id that DSH gives the row of one of its packages, where the two differ by more than a prefix. */
const ROW_OF_PACKAGE = new Map([
  ['user-approval', 'approval'],
  ['permission-presets', 'permission'],
  ['host-webserver', 'webserver'],
])

export function hostRowOf(packageName: string): string | undefined {
  const [, name] = /^@deepseek-ai\/dsh-([\w-]+)$/.exec(packageName) ?? []
  return name && (ROW_OF_PACKAGE.get(name) ?? name)
}
