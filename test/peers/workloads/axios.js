import http from 'node:http'
import { Readable } from 'node:stream'
import axios from 'axios'
import { digest, failureOf, LARGE, serve } from './common.js'

async function exercise(adapter, baseURL) {
  const client = axios.create({ adapter, baseURL, httpAgent: new http.Agent({ keepAlive: true, maxSockets: 2 }) })
  const { DEEPSEEK_API_KEY, HTTPS } = process.env
  const form = new FormData()
  form.append('file', new Blob([LARGE]), 'large.bin')
  const answers = await Promise.all([
    ...Array.from({ length: 10 }, (_, at) => client.post('/', { at })),
    client.put('/moved', 'kept across the redirect'),
    client.post('/', adapter === 'http' ? Readable.from([LARGE]) : LARGE),
    client.get(`https://api.deepseek.com:${HTTPS}`, { headers: { authorization: `Bearer ${DEEPSEEK_API_KEY}` } }),
  ])
  return {
    answers: answers.map(({ status, data }) => `${status} ${data}`),
    // The form's boundary is random, so only its length can be compared.
    form: (await client.post('/', form)).data.split(' ')[1],
    unpacked: digest(Buffer.from((await client.get('/packed', { responseType: 'arraybuffer' })).data)),
    failures: await Promise.all(
      [
        () => client.get('/missing'),
        () => client.get('/cut'),
        () => client.get('/silent', { signal: AbortSignal.timeout(20) }),
      ].map(failureOf),
    ),
  }
}

export async function run() {
  const { url } = await serve()
  return { http: await exercise('http', url), fetch: await exercise('fetch', url) }
}
