// The manual against the code: its commands, options, config keys, rules and links. `examples.test.ts` runs its examples.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { existsSync, globSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { test } from 'node:test'
import { configSchema } from '../../evidence/config.ts'
import { RULES } from '../../evidence/words.ts'
import { CLI, NODE, ROOT } from '../support/scratch.ts'

const pages = new Map(
  globSync(['*.md', 'docs/*.md'], { cwd: ROOT }).map(name => [name, readFileSync(join(ROOT, name), 'utf8')]),
)
const manual = [...pages.values()].join('\n')

/** Each command's options by its words, as its own help lists them. */
function commandsBelow(words = [], found = new Map()) {
  const help = execFileSync(NODE, [CLI, ...words, '--help'], { encoding: 'utf8' })
  const [, options = '', commands = ''] = /\nOptions:\n([^]*?)(?:\nCommands:\n([^]*))?$/.exec(help)
  found.set(words.join(' '), options.match(/(?<=^ {2}(?:-\w, )?)--[\w-]+/gm))
  for (const name of commands.match(/(?<=^ {2})[a-z][\w-]*/gm) ?? [])
    if (name !== 'help') commandsBelow([...words, name], found)
  return found
}
const commands = commandsBelow()

test('every command and option is described', () => {
  const missing = [...commands].flatMap(([words, options]) =>
    [words.split(' ').at(-1), ...options]
      .filter(
        word => !['', '--help', '--version'].includes(word) && !new RegExp(`[\`[ ]${word}(?![\\w-])`).test(manual),
      )
      .map(word => `${words}: ${word}`),
  )
  assert.deepEqual([commands.size > 30, missing], [true, []])
})

test('every config key and runtime rule is described', () => {
  const url = 'https://a.example'
  const keys = Object.values(configSchema.parse({ alerts: { url, secret: '', rules: [] }, otlp: { url } })).flatMap(
    Object.keys,
  )
  assert.deepEqual(
    [...keys, ...RULES].filter(word => !['`', '.'].some(end => manual.includes(`\`${word}${end}`))),
    [],
  )
})

test('every link leads to a page and a heading', () => {
  const anchorsOf = text =>
    (text.match(/(?<=^#+ ).*/gm) ?? []).map(title =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  const broken = [...pages].flatMap(([name, text]) =>
    (text.replace(/```[^]*?```|`[^`\n]*`/g, '').match(/(?<=\]\()(?!https?:)[^)]+/g) ?? [])
      .filter(link => {
        const [file, anchor] = link.split('#')
        const target = file ? join(dirname(name), file) : name
        return (
          !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsOf(pages.get(target)).includes(anchor))
        )
      })
      .map(link => `${name}: ${link}`),
  )
  assert.deepEqual(broken, [])
})
