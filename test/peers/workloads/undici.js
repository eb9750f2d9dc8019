import http2 from 'node:http2'
import { Readable } from 'node:stream'
import { Agent, fetch, H2CClient, interceptors, Pool, ProxyAgent, request } from 'undici'
import { digest, failureOf, LARGE, serve } from './common.js'

const textOf = async answered => (await answered).body.text()

export async function run() {
  const { url } = await serve()
  const pool = new Pool(url, { connections: 2, pipelining: 3 })
  const following = new Agent().compose(interceptors.redirect({ maxRedirections: 1 }))
  const multiplexed = new H2CClient((await serve(http2.createServer())).url)
  const post = body => ({ path: '/', method: 'POST', body })
  const { DEEPSEEK_API_KEY, HTTPS, PROXY } = process.env
  const home = `https://api.deepseek.com:${HTTPS}`
  const signedIn = { headers: { authorization: `Bearer ${DEEPSEEK_API_KEY}` } }
  return {
    pooled: await Promise.all(Array.from({ length: 30 }, (_, at) => textOf(pool.request(post(String(at)))))),
    streamed: await textOf(pool.request(post(Readable.from([LARGE, 'tail'])))),
    redirected: await textOf(request(`${url}/moved`, { method: 'PUT', body: 'x', dispatcher: following })),
    http2: await Promise.all([LARGE, 'small'].map(body => textOf(multiplexed.request(post(body))))),
    unpacked: digest(Buffer.from(await (await fetch(`${url}/packed`)).arrayBuffer())),
    keyAtHome: [
      await (await fetch(home, signedIn)).text(),
      await textOf(request(home, { ...signedIn, dispatcher: new ProxyAgent(`http://127.0.0.1:${PROXY}`) })),
    ],
    failures: [
      await failureOf(() => request(`${url}/cut`)),
      await failureOf(() => request(`${url}/silent`, { signal: AbortSignal.timeout(20) })),
    ],
  }
}
