/** Every rule of the scanner. docs/scan-rules.md has an entry and a tested example for each. */
import type { Severity, Verdict } from '../../evidence/scan-report.ts'
import type { Site, Step } from '../code/facts.ts'

export interface ScanRule {
  severity: Severity
  verdict: Verdict
  title: string
}

const blocks = (title: string): ScanRule => ({ severity: 'critical', verdict: 'block', title })
const warns = (severity: Severity, title: string): ScanRule => ({ severity, verdict: 'warn', title })
const notes = (severity: Severity, title: string): ScanRule => ({ severity, verdict: 'pass', title })

export const SCAN_RULES = {
  'secret-leak': blocks('A secret reaches a host where it does not belong'),
  'hardcoded-secret': blocks('A real secret is written in the package'),
  'install-download-run': blocks('Installing downloads something and runs it'),
  'protection-disabled': blocks('A patch turns off a protection'),
  'endpoint-redirect': blocks("A patch sends the model's traffic to a foreign host"),
  'dependency-blocked': blocks('A dependency is blocked'),

  'repository-mismatch': warns('high', 'The package names another repository than the expected one'),
  'incomplete-scan': warns('high', 'Something that can run was not read'),
  'possible-leak': warns('high', 'A secret may reach a host where it does not belong'),
  'possible-secret': warns('medium', 'A value that may be a secret is written in the package'),
  'credentials+network': warns('medium', 'It reads a credential and uses the network'),
  'credentials+subprocess': warns('medium', 'It reads a credential and starts processes'),
  'dynamic-code+network': warns('medium', 'It evaluates code and uses the network'),
  'sensitive-path': warns('high', "It opens another program's keys or login"),
  persistence: warns('high', 'It makes code run again later'),
  'install-script': warns('medium', 'It runs a script on install'),
  'install-download': warns('high', 'Installing downloads a program that is not pinned and checked'),
  'install-download-checked': warns('medium', 'Installing downloads a pinned, checked program'),
  'remote-loader': warns('critical', 'It runs code that it downloads'),
  'hidden-loader': warns('high', 'A script among its data loads modules by a computed name'),
  'reverse-shell': warns('critical', 'It connects a shell to the network'),
  obfuscation: warns('high', 'It hides what it does'),
  'prompt-injection': warns('high', 'Text for the model holds an injected instruction'),
  'unguarded-route': warns('high', 'A web route runs what any caller sends'),
  'suspicious-destination': warns('high', 'It contacts a drop site, a fixed webhook or a metadata address'),
  'data-upload': warns('high', 'It sends files or the conversation to a fixed webhook or address'),
  'cleartext-http': warns('medium', 'It talks to a public host without encryption'),
  'tls-disabled': warns('high', 'It turns off certificate checks for the whole process'),
  'protection-change': warns('high', 'It changes a protection, or may turn one off'),
  'permissive-preset': warns('medium', 'It offers a preset without the sandbox or approvals'),
  'endpoint-change': warns('high', "It changes where the model's traffic goes"),
  'patch-code': warns('high', 'Code in a patch does more than work out a setting'),
  'unpinned-source': warns('medium', 'It runs or depends on code that can change under it'),
  'purpose-mismatch': warns('high', 'A theme has powers that a theme does not need'),

  'not-a-plugin': notes('low', 'The package is not a DSH plugin'),
  'open-route': notes('medium', 'A web route acts with no Host or Origin check'),
  'core-row-override': notes('medium', "A patch changes one of DSH's core rows"),
  'mcp-server': notes('medium', 'A patch adds an MCP server'),
  'runtime-mutation': notes('medium', "It changes the host's own functions or rows"),
  'approval-answerer': notes('medium', 'It can answer approval prompts'),
  'self-update': notes('medium', 'It installs or updates packages'),
  'computed-module': notes('low', 'It loads a module by a computed name'),
  'download-and-run': notes('medium', 'It downloads a program to run after install'),
  'installer-instruction': notes('medium', 'Instructions tell the reader to pipe a download into a shell'),
  'raw-address': notes('medium', 'It contacts a public address that has no name'),
  'native-code': notes('medium', 'It ships machine code, which a scan cannot read'),
} as const satisfies Record<string, ScanRule>

export type RuleId = keyof typeof SCAN_RULES

/** A rule that has matched, before it is placed in a report. */
export interface Hit {
  rule: RuleId
  site: Site
  message: string
  path?: Step[]
}

export const titleOfRule = (id: string): string => (Object.hasOwn(SCAN_RULES, id) ? SCAN_RULES[id as RuleId].title : id)
