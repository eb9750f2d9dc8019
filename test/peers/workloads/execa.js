import { writeFileSync } from 'node:fs'
import { execa, execaNode, execaSync } from 'execa'
import { digest, LARGE } from './common.js'

const outcome = ({ stdout, stderr, exitCode, signal, code, timedOut, isCanceled, isMaxBuffer }) =>
  JSON.stringify({ stdout, stderr, exitCode, signal, code, timedOut, isCanceled, isMaxBuffer })

export async function run() {
  const lenient = execa({ reject: false })
  writeFileSync(
    'twice.mjs',
    "process.once('message', ({ n }) => process.send({ n: n * 2n }, () => process.disconnect()))",
  )
  const settings = '[process.env.ONLY, process.env.NODE_OPTIONS, Object.keys(process.env), process.execArgv]'
  const results = await Promise.all([
    lenient('sh', ['-c', 'echo out; echo err >&2; exit 3']),
    lenient({ shell: true, env: { WORD: 'two words' } })`echo "$WORD"`,
    lenient({ input: 'b\na\n', lines: true })`sort`.pipe({ lines: true })`tr a-z A-Z`,
    lenient`absent-program`,
    lenient({ cwd: 'absent' })`true`,
    lenient({ timeout: 50 })`sleep 60`,
    lenient({ cancelSignal: AbortSignal.timeout(50) })`sleep 60`,
    lenient({ extendEnv: false, env: { ONLY: '1' } })(process.execPath, ['-p', `JSON.stringify(${settings})`]),
  ])
  const child = execaNode('twice.mjs')
  await child.sendMessage({ n: 21n })
  const doubled = String((await child.getOneMessage()).n)
  await child
  await execa({ input: LARGE, stdout: { file: 'large' } })`cat`
  return {
    results: [...results, execaSync({ input: 'abc' })`wc -c`].map(outcome),
    doubled,
    large: digest((await execa({ inputFile: 'large', encoding: 'buffer' })`cat`).stdout),
  }
}
