import type { Doubt } from '../acts.ts'
import { CREDENTIAL_RULES } from './credentials.ts'
import { DISK_RULES } from './disks.ts'
import { DSH_RULES } from './dsh.ts'
import { FILE_RULES } from './files.ts'
import { GIT_RULES } from './git.ts'
import { NETWORK_RULES } from './network.ts'
import { rule, type ToolRule } from './rule.ts'
import { SERVICE_RULES } from './services.ts'
import { SYSTEM_RULES } from './system.ts'

/** In characters. Linux starts no program with a longer argument. */
export const MAX_TEXT = 128 * 1024

const unclear = (doubt: Doubt, cause: string, hits: string[], spares: string[]): ToolRule =>
  rule({
    id: `unclear/${doubt}`,
    decision: 'require_approval',
    why: `The call cannot be analysed: ${cause}.`,
    when: { doubt: act => act.doubt === doubt },
    hits,
    spares,
  })

/** Of rules with the same decision, the first gives the reason. */
export const TOOL_RULES: readonly ToolRule[] = [
  ...DSH_RULES,
  ...FILE_RULES,
  ...DISK_RULES,
  ...GIT_RULES,
  ...SERVICE_RULES,
  ...CREDENTIAL_RULES,
  ...NETWORK_RULES,
  ...SYSTEM_RULES,
  unclear('syntax', 'its syntax is not valid', ['echo "a'], ['echo "a"']),
  unclear(
    'computed',
    'what it runs or opens is only known once it runs',
    ['eval "$(make-it)"', '$TOOL x'],
    ['$(which node) -v'],
  ),
  unclear(
    'effort',
    'it nests or repeats too much',
    [`echo ${'{a,b}'.repeat(30)}`, '$('.repeat(60_000)],
    ['echo {a,b}{c,d}'],
  ),
  unclear('code', 'the scanner could not read all of its code', ['node -e "a b ("'], ['node -p 1+1']),
  rule({
    id: 'unclear/too-large',
    decision: 'block',
    why: `The command or code has over ${MAX_TEXT} characters, and is not analysed. Split it, or write it to a file.`,
    when: { sign: ({ sign }) => sign === 'too-large' },
    hits: [' '.repeat(MAX_TEXT + 1)],
    spares: [' '.repeat(MAX_TEXT)],
  }),
]
