/** Reading package.json. */
import { dig, isRecord } from '../../evidence/values.ts'
import { UserError } from '../../evidence/words.ts'

export const PACKAGE_NAME_PATTERN = String.raw`(?:@\w[\w.-]*/)?\w[\w.-]*`
const PACKAGE_NAME = new RegExp(`^${PACKAGE_NAME_PATTERN}(?=/|$)`)
const STRING_OR_COMMENT = /("(?:[^"\\\n]|\\.)*"?)|\/\/.*|\/\*[^]*?(?:\*\/|$)/g
const STRING_OR_LAST_COMMA = /("(?:[^"\\\n]|\\.)*"?)|,(?=\s*[}\]])/g

/** Reads JSON as people save it, with comments and trailing commas. @throws UserError that quotes none of the text. */
export function parseJson(text: string, origin: string): unknown {
  try {
    return JSON.parse(text.replace(STRING_OR_COMMENT, '$1').replace(STRING_OR_LAST_COMMA, '$1'))
  } catch {
    throw new UserError(`${origin} is not valid JSON`)
  }
}

export function textAt(value: unknown, ...keys: string[]): string | undefined {
  const found = dig(value, ...keys)
  return typeof found === 'string' ? found : undefined
}

/** Every string in a value such as `exports` or `bin`, less the conditions that Node never takes. */
export function pathsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value]
  if (Array.isArray(value)) return value.flatMap(pathsIn)
  if (!isRecord(value)) return []
  return Object.entries(value).flatMap(([condition, inner]) =>
    /^(?:types|browser|react-native|deno|worker|workerd)$/.test(condition) ? [] : pathsIn(inner),
  )
}

/** The subpaths that a package exports by name, such as `.` and `./client`. */
export function subpathsOf(manifest: unknown): string[] {
  const table = dig(manifest, 'exports')
  return ['.', ...Object.keys(isRecord(table) ? table : {}).filter(key => /^\.\/[^*]+$/.test(key))]
}

/** The package that a specifier such as `@scope/name/file` belongs to. */
export const packageOf = (specifier: string): string | undefined => PACKAGE_NAME.exec(specifier)?.[0]

/** The package names and requested versions in the given sections. */
export function namesOf(manifest: unknown, ...sections: string[]): [string, string][] {
  const listed = sections.map(section => dig(manifest, section)).filter(isRecord)
  return [...new Map(listed.flatMap(Object.entries))].flatMap(([name, range]): [string, string][] =>
    packageOf(name) === name ? [[name, String(range)]] : [],
  )
}

/** One spelling for a repository: `github.com/owner/name`. */
export function normalRepository(address: string): string {
  const bare = address
    .trim()
    .toLowerCase()
    .replace(/^(?:git\+)?(?:\w+:\/\/)?(?:[^/@]*@)?(?:www\.)?|#.*$/g, '')
    .replace(/(?:\.git)?\/?$/, '')
  const named = bare.replace(/^(github|gitlab):/, '$1.com/').replace(/:(?!\d)/, '/')
  return /^[\w-]+\/[^/]+$/.test(named) ? `github.com/${named}` : named
}

export function repositoryOf(manifest: unknown): string | undefined {
  const address = textAt(manifest, 'repository') ?? textAt(manifest, 'repository', 'url')
  return address ? normalRepository(address.slice(0, 500)) : undefined
}
