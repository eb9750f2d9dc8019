// What the examples should do. One that no entry names must exit 0 and print something.

/** Commands that no test can run, each with the reason. */
export const NOT_RUN = new Map([
  ['npm ci', 'It replaces the libraries that the tests run on. CI runs it before them.'],
  ['npm test', 'This test is part of it.'],
  ['npx tsx test/bench/scan.ts', "It is a benchmark, on other people's plugins."],
])

const HELLO = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'reader', version: '1' } }
const MCP_CLIENT = [
  { id: 1, method: 'initialize', params: HELLO },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/call', params: { name: 'sum', arguments: { a: 40, b: 2 } } },
]
  .map(frame => `${JSON.stringify({ jsonrpc: '2.0', ...frame })}\n`)
  .join('')

/**
 * By a pattern of the command, of which the first that matches counts:
 * - `says` matches its output, or the file that it names after `--output`; `code` is its exit status.
 * - `input` is sent to it, and ended once it has said that. `answers` is typed into a terminal at a question.
 * - `idles` marks one that mostly waits and needs no DSH home. It runs beside the others.
 * - `serves` matches the page at the address that it prints. It is then stopped with Ctrl-C.
 */
const EXPECTED = [
  [/^npm run demo/, { says: /BLOCKED {2}sample-leaky[^]*leaky plugin's server: 0/ }],
  [/^npm run build/, { says: /build/ }],
  [/^npm install/, { says: /added \d+ packages/ }],
  [/\bdsh (?:web|--profile web)/, { serves: /dsh-stakeout/, says: /mode protect, coverage full/, code: 130 }],
  [/^stakeout panel/, { serves: /<title>Stakeout/, says: /Stakeout panel/, code: 130 }],
  [/^stakeout init/, { says: /^Installed/m }],
  [/^stakeout doctor/, { says: /coverage full/ }],
  [/^stakeout events/, { says: /some-plugin[^]*fs\.write/ }],
  [/^stakeout findings/, { says: /some-plugin uses fs-write/ }],
  [/^stakeout calls/, { says: /require_approval +bash .*git\/force-push/ }],
  [/^stakeout check .*push -f/, { says: /^require_approval: git\/force-push/, code: 1 }],
  [/^stakeout report .*--fail-on/, { says: /secret-leak/, code: 1 }],
  [/^stakeout report .*--source laptop/, { says: /^finding,.*"laptop, ci",secret-leak/m }],
  [/^stakeout report/, { says: /BLOCKED secret-leak: sample-leaky/ }],
  [/^stakeout contract draft/, { says: /capabilities:\s+- fs-write/ }],
  [/^stakeout contract adopt/, { says: /^Adopted/ }],
  [/^stakeout contract enforce/, { says: /now are blocked/ }],
  [/^stakeout contract clear/, { says: /^Cleared 1 finding/ }],
  [/^stakeout quarantine list/, { says: /^my-plugin/ }],
  [/^stakeout quarantine/, { says: /^(?:Quarantined|Lifted the quarantine of) my-plugin/ }],
  [/^stakeout scan/, { says: /(?:PASS|WARN)[^]*(?:my|some)-plugin/ }],
  [/^stakeout compare/, { says: /1\.2\.3[^]*1\.3\.0/ }],
  [/^stakeout trial/, { idles: true, says: /^TRIAL[^]*some-plugin\.txt/m }],
  [/^stakeout add/, { answers: 'y', says: /Installed some-plugin.1\.3\.0/ }],
  [/^stakeout profile restore/, { says: /some-plugin.1\.2\.3/ }],
  [/^stakeout mcp (?:record|replay)/, { input: MCP_CLIENT, says: /"text":"42"/ }],
  [/^stakeout mcp (?:check|snapshot|accept)/, { says: /11 tools/ }],
  [/^stakeout mcp overlay/, { says: /--patch \S*web-(?:record|replay)-1\.yml/ }],
]

export const expectedOf = command => ({ code: 0, says: /\S/, ...EXPECTED.find(([of]) => of.test(command))?.[1] })
