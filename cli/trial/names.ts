import type { Artifact } from '../profiles/artifact.ts'

const MAX_NAMES = 2000
const COMPARED = /(?:===? ?|\bcase )(["'`])(\/?[A-Za-z][\w./-]{0,80})\1/g
const PATH = /(["'`}])(\/[A-Za-z][\w./-]{0,80})["'`?]/g
const TYPE_NAME = /^(?:string|number|boolean|object|function|undefined|symbol|bigint|[A-Z]+)$/

/** The paths in a plugin's code, and the words that it compares something with. Its endpoints are among them. */
export function namesIn({ files }: Artifact): string[] {
  const names = new Set<string>()
  for (const [path, file] of files) {
    if (!/\.[cm]?[jt]s$/.test(path) || path.includes('node_modules/')) continue
    const code = new TextDecoder().decode(file.read())
    for (const pattern of [COMPARED, PATH])
      for (const [, , name = ''] of code.matchAll(pattern))
        if (!TYPE_NAME.test(name) && names.add(name).size === MAX_NAMES) return [...names]
  }
  return [...names]
}
