/** The native parser. Hostile nesting can kill the process, so this is loaded in the scan worker only. */
import { parseSync, rawTransferSupported, type ParserOptions, type Program } from 'oxc-parser'

export interface Parsed {
  program: Program
  /** The first syntax error, where no reading of the file was free of them. */
  error?: { message: string; offset: number }
}

let rawTransfer = rawTransferSupported()

function parseAs(code: string, options: ParserOptions): Parsed {
  try {
    const { program, errors } = parseSync('code', code, { ...options, preserveParens: false, rawTransfer })
    const error = errors.find(({ severity }) => severity === 'Error')
    return { program, error: error && { message: error.message, offset: error.labels[0]?.start ?? 0 } }
  } catch (error) {
    // The fast transfer reserves gigabytes of address space, which a limited process is refused.
    if (!rawTransfer || /call stack/.test(String(error))) throw error
    rawTransfer = false
    return parseAs(code, options)
  }
}

export function parse(file: string, code: string): Parsed {
  const lang = /\.[cm]?ts$/.test(file) ? 'ts' : file.endsWith('.tsx') ? 'tsx' : 'jsx'
  const parsed = parseAs(code, { lang, sourceType: /\.c[jt]s$/.test(file) ? 'commonjs' : 'module' })
  if (!parsed.error) return parsed
  const asScript = parseAs(code, { lang, sourceType: 'commonjs' })
  return asScript.error ? parsed : asScript
}

/** Text that is run as the body of a function, where `return` and `await` may stand at the top. */
export function parseBody(code: string): Parsed {
  const parsed = parse('code.ts', code)
  return parsed.error && /return|await/.test(parsed.error.message) && parsed.program.body.length
    ? { program: parsed.program }
    : parsed
}
