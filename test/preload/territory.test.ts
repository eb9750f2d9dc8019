import assert from 'node:assert/strict'
import { test } from 'node:test'
import { bash, guardWith } from '../judge/tools/support.ts'
import { brief, Program } from '../support/program.ts'

const writing = path => `return failureOf(() => fs.writeFileSync(env.DSH_HOME + '/${path}', '{}'))`

test("a plugin's hidden state file in a profile is no persistence, and a hidden script there is", async () => {
  for (const [file, findings] of [
    ['.cache-state.json.tmp', []],
    ['.pnpmfile.cjs', ['persistence warn']],
  ]) {
    const program = new Program()
    program.write({ 'home/.dsh/profiles/web/package.json': {} })
    assert.deepEqual(
      [(await program.run(writing(`profiles/web/${file}`))).value, brief(await program.findings())],
      ['ok', findings],
    )
  }
})

test("neither a plugin nor the model may change the snapshots' key", async () => {
  assert.equal((await new Program().run(writing('.stakeout-key'))).value, 'STAKEOUT_BLOCKED')
  assert.equal((await guardWith().judge(bash('rm ~/.dsh/.stakeout-key'))).rule, 'tamper/switch-off')
})
