import assert from 'node:assert/strict'
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, test } from 'node:test'
import { Program } from '../support/program.ts'
import { jsonLines, NODE, until } from '../support/scratch.ts'

// Node 20 and Windows have no `execve`, and there the launcher stays to supervise.
for (const [way, flags] of Object.entries({
  'becoming the command': [],
  'supervising it': ['--import=data:text/javascript,delete process.execve'],
})) {
  describe(`run, ${way}`, () => {
    const start = (program, ...command) => program.start(NODE, [...flags, program.cli, 'run', '--', ...command])

    test('passes on arguments, input and the exit status', async () => {
      const { child, done } = start(
        new Program(),
        'sh',
        '-c',
        'cat; printf "%s|" "$@"; exit 7',
        'sh',
        '--mode',
        'a b',
        '',
      )
      child.stdin.end('input ')
      assert.deepEqual(await done, { code: 7, signal: null, stdout: 'input --mode|a b||', stderr: '' })
    })

    test('passes on a signal, and a death by one', async () => {
      const script =
        "process.on('SIGTERM', () => process.kill(process.pid, 'SIGHUP')); console.log('up'); setTimeout(() => {}, 60_000)"
      const { child, output, done } = start(new Program(), NODE, '-e', script)
      await until(() => output.stdout)
      child.kill('SIGTERM')
      assert.equal((await done).signal, 'SIGHUP')
    })

    test('names a command that is not there', async () => {
      const { code, stderr } = await start(new Program(), 'no-such-program').done
      assert.deepEqual([code, stderr.includes('no-such-program')], [127, true])
    })
  })
}

test('bad input gets a clear error', async () => {
  const program = new Program()
  for (const [args, message] of [
    ['run --plugin absent -- true', /--plugin absent: no such folder/],
    ['run --mode loud -- true', /Allowed choices are off, observe, protect/],
    ['events --since soon', /--since soon: expected an age/],
    ['init --profile ../x', /is not a profile's name/],
    ['contract adopt p', /p has no draft/],
    ['contract allow p', /give one of --host/],
    ['contract clear abc', /no finding has the id/],
  ]) {
    const { code, stderr } = await program.stakeout(args.split(' '))
    assert.equal(code, 2, args)
    assert.match(stderr, message)
  }
  assert.match(
    (await program.stakeout(['init', '--profile', 'web'], { PATH: '/nowhere' })).stderr,
    /dsh is not on PATH/,
  )
})

test('text that a plugin chose stays text on a terminal', async () => {
  const program = new Program()
  const name = 'a\u001b[2J\u009b\u202e\nBLOCKED'
  await program.run(
    `fs.mkdirSync('.git/hooks', { recursive: true }); fs.writeFileSync('.git/hooks/' + ${JSON.stringify(name)}, '')`,
  )
  for (const args of ['events', 'events --summary', 'events --format jsonl', 'findings', 'findings --format jsonl']) {
    const { stdout } = await program.stakeout(args.split(' '))
    assert.ok(
      stdout.includes('[2J') && !['\u001b', '\u009b', '\u202e', '\nBLOCKED'].some(text => stdout.includes(text)),
      args,
    )
  }
  assert.ok((await program.findings())[0].target.endsWith(name))
})

test('damaged and newer lines are counted, and the rest is read', async () => {
  const program = new Program()
  await program.run("fs.existsSync('one')")
  appendFileSync(join(program.state, 'journal', 'events-000001.jsonl'), '{"v":99}\n{"type":"event","v":1,"ru')
  await program.run("fs.existsSync('two')")
  const { stdout, stderr } = await program.stakeout(['events', '--format', 'jsonl'])
  assert.equal(jsonLines(stdout).length, 2)
  assert.match(stderr, /skipped 1 damaged line[^]*1 line written by a later release/)
})
