import assert from 'node:assert/strict'
import { test } from 'node:test'
import { jsonLines, NODE, Scratch } from '../support/scratch.ts'

const line = command => JSON.stringify({ tool: 'bash', arguments: { command }, cwd: '/srv/app' })
const withRules = rules => {
  const scratch = new Scratch()
  scratch.write({ 'home/.dsh/cordis.patch.yml': JSON.stringify([{ id: 'stakeout', config: { guard: { rules } } }]) })
  return scratch
}

test('explains one decision, and exits 1 when it would stop the call', async () => {
  const { code, stdout } = await new Scratch().stakeout(['check', 'git push -f'])
  assert.equal(code, 1)
  assert.match(stdout, /^require_approval: git\/force-push\n.+\n {2}Safer: git push --force-with-lease\n$/)
})

test('answers each line of a stream in order, with a byte-order mark, CRLF and bad lines', async () => {
  const scratch = new Scratch()
  const { child, done } = scratch.start(NODE, [scratch.cli, 'check', '--format', 'jsonl'])
  const code = `node -e "require('child_process').execSync('git clean -f')"`
  child.stdin.end(`\uFEFF${[line('ls'), `{${scratch.key}`, '', '{}', line(code)].join('\r\n')}`)
  const result = await done
  assert.deepEqual(
    jsonLines(result.stdout).map(({ rule }) => rule),
    [null, 'guard/bad-input', 'guard/bad-input', 'git/clean'],
  )
  assert.equal(result.code, 2)
  assert.match(result.stderr, /line 2 is not valid JSON\n.*line 4: tool:/)
  assert.ok(!(result.stdout + result.stderr).includes(scratch.key))
})

test("applies the operator's config, and names a rule that does not exist", async () => {
  assert.equal((await withRules({ 'git/force-push': 'allow' }).stakeout(['check', 'git push -f'])).code, 0)
  const { code, stderr } = await withRules({ 'git/forcepush': 'allow' }).stakeout(['check', 'ls'])
  assert.equal(code, 2)
  assert.match(stderr, /guard\.rules\.git\/forcepush: no such rule/)
})
