import { on, once } from 'node:events'
import { WebSocket, WebSocketServer } from 'ws'
import { digest, LARGE, serve } from './common.js'

async function converse(url, perMessageDeflate) {
  const socket = new WebSocket(url, { perMessageDeflate })
  const messages = on(socket, 'message')
  await once(socket, 'open')
  // One size for each of the three forms that a frame's length takes.
  const sent = ['', 'héllo', LARGE.subarray(0, 1000), LARGE, process.env.DEEPSEEK_API_KEY]
  for (const data of sent) socket.send(data)
  socket.send('in ', { fin: false })
  socket.ping('between')
  socket.send('pieces')
  const [pong] = await once(socket, 'pong')
  const echoes = []
  for await (const [data, isBinary] of messages) if (echoes.push(`${digest(data)} ${isBinary}`) > sent.length) break
  socket.close(4000, 'done')
  const [code, reason] = await once(socket, 'close')
  return { echoes, pong: String(pong), extensions: socket.extensions, closed: `${code} ${reason}` }
}

export async function run() {
  const { server, url } = await serve()
  new WebSocketServer({ server, path: '/echo', perMessageDeflate: true }).on('connection', socket =>
    socket.on('message', (data, binary) => socket.send(data, { binary })),
  )
  return {
    plain: await converse(`${url}/echo`, false),
    deflated: await converse(`${url}/echo`, { threshold: 0 }),
    refused: (await once(new WebSocket(`${url}/other`), 'error'))[0].message,
  }
}
