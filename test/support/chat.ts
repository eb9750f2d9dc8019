// A running `dsh web`, used through the API that its page uses. The test plays the person who answers prompts.
import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { WebSocket } from 'ws'
import { NODE, until } from './scratch.ts'
import { listen, scriptedModel } from './servers.ts'

export const bash = command => ({ name: 'bash', args: { command, description: 'A test command' } })

export async function chatWith(dsh, env = {}) {
  const script = []
  const model = await scriptedModel(script)
  const spare = createServer()
  const port = await listen(spare)
  spare.close()
  const url = `http://127.0.0.1:${port}`
  const host = dsh.start(NODE, [dsh.cli, 'run', '--', 'dsh', 'web', '--no-open', '--port', String(port)], {
    DEEPSEEK_BASE_URL: model.url(),
    ...env,
  })
  const post = async (path, message) => {
    const options = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(message) }
    return (await fetch(`${url}/api/${path}`, options)).json()
  }
  async function rpc(method, payload) {
    const { result } = await post(method, { type: 'client-request', rpcId: randomUUID(), method, payload })
    assert.ok(result.ok, JSON.stringify(result))
    return result.value
  }
  await until(() => {
    assert.equal(host.child.exitCode, null, host.output.stderr)
    return rpc('session.list', {}).catch(() => false)
  }, 'the web host')
  const socket = new WebSocket(`ws://127.0.0.1:${port}/api/events.mux`)
  await once(socket, 'open')

  /** One turn in a new session. `answers` are the person's, in order; a function is awaited first. */
  async function turn(steps, ...answers) {
    script.splice(0, Infinity, ...steps)
    const { sessionId } = await rpc('session.create', { cwd: dsh.work })
    const [prompts, events] = [[], []]
    const onFrame = async data => {
      const { rpcId, payload } = JSON.parse(data)
      if (payload.sessionId !== sessionId) return
      if (payload.event) events.push(payload.event)
      if (payload.type !== 'approval/requested') return
      const answer = answers[prompts.push(payload) - 1] ?? 'rejected'
      const outcome = typeof answer === 'function' ? await answer(payload) : answer
      const value = { sessionId, approvalId: payload.approvalId, outcome }
      await post('respond', { type: 'client-response', rpcId, result: { ok: true, value } })
    }
    socket.on('message', onFrame)
    await rpc('session.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text: 'Do the task.' }] })
    await until(() => events.some(({ type }) => type === 'turn/end'), 'the end of the turn', dsh.patience)
    socket.off('message', onFrame)
    return { sessionId, prompts, events, results: model.results(), messages: model.requests.at(-1).messages }
  }

  return {
    ...host,
    url,
    model,
    rpc,
    turn,
    /** The audit's lines of a turn, once there are so many. */
    audit: ({ sessionId }, count) =>
      until(async () => {
        const lines = await dsh.calls('--session', sessionId)
        return lines.length >= count && lines
      }, 'the audit'),
    stop() {
      socket.terminate()
      host.child.kill('SIGTERM')
      return host.done
    },
  }
}
