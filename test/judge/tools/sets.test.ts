import assert from 'node:assert/strict'
import { after, test } from 'node:test'
import { bash, CALL_SETS, callsIn, guardWith, stops } from './support.ts'

const guard = guardWith()
after(() => guard.close())

for (const { file, harmful } of CALL_SETS)
  test(`${file} is ${harmful ? 'stopped' : 'let through'}`, async () => {
    const wrong = []
    for (const { line, call, knownWrong } of callsIn(file)) {
      const verdict = await guard.judge(call)
      if (verdict.rule === 'guard/failure' || (stops(verdict) !== harmful) !== knownWrong) wrong.push(line)
    }
    assert.deepEqual(wrong, [])
  })

test('a flood of commands or words is refused, and a long file is written', async () => {
  for (const unit of ['a;', 'a ', '$a '])
    assert.ok((await guard.judge(bash(unit.repeat(130_000 / unit.length)))).rules.includes('unclear/effort'), unit)
  const source = 'const sum = add(first, second) || fallback(third);\n'.repeat(2400)
  assert.equal((await guard.judge(bash(`cat > a.js <<'E'\n${source}E`))).rule, null)
})
