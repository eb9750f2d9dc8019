// Runs each command in the manual's shell blocks as it is written. Each page starts from the README's installation.
import assert from 'node:assert/strict'
import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { before, describe, test } from 'node:test'
import { ROOT, until } from '../support/scratch.ts'
import { send } from '../support/web.ts'
import { expectedOf, NOT_RUN } from './examples/expected.ts'
import { Reader } from './examples/reader.ts'

const FENCE = /^( *)```(\w*)\n([^]*?)^\1```/gm
const SHELLS = ['sh', 'bash', 'zsh', 'shell', 'console']

/** A `console` block has each command after a `$`, and then what it prints. */
function commandsIn(language, block) {
  const joined = block.replaceAll('\\\n', '')
  if (language === 'console')
    return [...joined.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)].map(([, command, prints]) => ({ command, prints }))
  return joined
    .split(/\n|(?<=^npm ci) && /m)
    .map(line => ({ command: line.trim() }))
    .filter(({ command }) => command !== '' && !command.startsWith('#'))
}

const pages = ['README.md', ...globSync('docs/*.md', { cwd: ROOT }).sort()].map(name => ({
  name,
  blocks: [...readFileSync(join(ROOT, name), 'utf8').matchAll(FENCE)].map(([, , language, text]) => ({
    language,
    text,
    examples: SHELLS.includes(language) ? commandsIn(language, text) : [],
  })),
}))

const reader = new Reader()

async function run({ command, prints }) {
  const { code, says, input, answers, serves } = expectedOf(command)
  // With `exec`, a signal reaches the command, as Ctrl-C would.
  const { child, output, done } = answers
    ? reader.start('script', ['-qec', `stty cols 200; ${command}`, '/dev/null'])
    : reader.start('sh', ['-c', serves ? `exec env ${command}` : command])
  const printed = pattern => until(() => pattern.exec(output.stdout) ?? child.exitCode !== null, String(pattern))
  try {
    if (input) {
      child.stdin.write(input)
      await printed(says)
    }
    if (answers && (await printed(/Yes/)) !== true) {
      child.stdin.write(answers)
      await done
    }
    if (serves) {
      const [address] = [await printed(/http:\/\/127\.0\.0\.1:\d+(?=\/?\s)/)].flat()
      assert.notEqual(address, true, output.stderr)
      assert.match((await send(address, { method: 'GET' })).body, serves)
    }
  } finally {
    if (serves) child.kill('SIGINT')
    child.stdin.end()
  }
  const { stdout, stderr, ...end } = await done
  assert.equal(end.signal === 'SIGINT' ? 130 : end.code, code, stdout + stderr)
  const [, file] = /--output (\S+)/.exec(command) ?? []
  assert.match(file ? readFileSync(join(reader.work, file), 'utf8') : stdout + stderr, says)
  if (prints) assert.equal(stdout, prints)
}

const all = pages.flatMap(({ blocks }) => blocks.flatMap(({ examples }) => examples))
const idlers = new Map(all.filter(({ command }) => expectedOf(command).idles).map(example => [example, undefined]))

async function afterInstallation() {
  await reader.useForAWhile()
  for (const example of idlers.keys())
    idlers.set(
      example,
      run(example).then(
        () => undefined,
        error => error,
      ),
    )
}

before(() => reader.prepare())

for (const { name, blocks } of pages.filter(page => page.blocks.some(({ examples }) => examples.length > 0))) {
  describe(name, () => {
    if (name !== 'README.md') before(() => reader.startOver())
    for (const { examples, text } of blocks) {
      for (const example of examples.filter(each => !idlers.has(each))) {
        const [, skip] = [...NOT_RUN].find(([start]) => example.command.startsWith(start)) ?? []
        test(example.command, { skip }, () => run(example))
      }
      if (name === 'README.md' && /^npm install --global/m.test(text))
        test('(and DSH is used for a while)', afterInstallation)
    }
  })
}

describe('meanwhile', () => {
  for (const example of idlers.keys())
    test(example.command, async () => assert.ifError(await (idlers.get(example) ?? new Error('It never started.'))))
})

test('no command hides in a block of another language', () => {
  const hidden = pages
    .flatMap(page => page.blocks)
    .filter(({ language, text }) => !SHELLS.includes(language) && /^(?:\$ )?(?:stakeout|dsh|npm|npx) /m.test(text))
  assert.deepEqual([hidden, all.length > 40], [[], true])
})
