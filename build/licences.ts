import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Metafile } from 'esbuild'

/** The licence and notice texts of every package that the bundles hold code of. */
export function licencesOf(root: string, metafiles: Metafile[]): string {
  const inputs = metafiles.flatMap(({ inputs }) => Object.keys(inputs))
  const packages = new Set(inputs.flatMap(input => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []))
  return [...packages]
    .sort()
    .map(folder => {
      const read = (file: string): string => readFileSync(join(root, folder, file), 'utf8')
      const { name, version, license } = JSON.parse(read('package.json')) as Record<string, string>
      const files = readdirSync(join(root, folder)).filter(file => /^(?:licen[cs]e|notice)(?:\.\w+)?$/i.test(file))
      return [`${name} ${version} (${license})`, ...files.map(read)].join('\n\n')
    })
    .join('\n\n========\n\n')
}
