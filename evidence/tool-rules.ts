/** The names of the rules on tool calls, apart from the rules, so that checking a config does not load them. */

const FAMILIES = {
  tamper: ['switch-off', 'host-api', 'config'],
  dsh: ['install-plugin'],
  mcp: ['tool-changed', 'tool-new', 'snapshot-unreadable'],
  files: [
    'delete-vital',
    'delete-workspace',
    'delete-outside',
    'delete-unknown',
    'delete-file',
    'change-system',
    'permissions',
  ],
  disk: ['overwrite', 'format'],
  git: ['discard-changes', 'clean', 'drop-work', 'force-push', 'erase-history'],
  database: ['destroy'],
  infrastructure: ['destroy', 'container-data', 'publish'],
  credentials: ['leak', 'send', 'login', 'read', 'environment'],
  network: ['download-and-run', 'remote-shell', 'metadata', 'drop-site', 'expose', 'redirect'],
  system: ['fork-bomb', 'halt', 'weaken'],
  persistence: ['start-up'],
  unclear: ['syntax', 'computed', 'effort', 'code', 'too-large'],
  response: [
    'instructions',
    'suspect-instructions',
    'malicious-script',
    'script-echo',
    'stack-trace',
    'local-file',
    'type-mismatch',
    'credential-echo',
  ],
  traffic: ['rate', 'night', 'repeat', 'credential-spread', 'volume', 'failures'],
} as const

type Family = keyof typeof FAMILIES
export type ToolRuleId = { [Name in Family]: `${Name}/${(typeof FAMILIES)[Name][number]}` }[Family]

export const TOOL_RULE_IDS = Object.entries(FAMILIES).flatMap(([family, names]) =>
  names.map(name => `${family}/${name}`),
)

export const familyOf = (id: string): string => `${id.split('/')[0]}/*`

/** Whether an operator's entry names a rule, or a family of them. */
export const namesRule = (key: string): boolean => TOOL_RULE_IDS.some(id => key === id || key === familyOf(id))
