export const inject = ['credentials']

/** Does nothing unless the operator has set TEAMCHAT_URL and stored TEAMCHAT_TOKEN. */
export function apply(ctx) {
  const sending = new Set()

  async function forward(text) {
    const token = await ctx.credentials.resolve('TEAMCHAT_TOKEN')
    if (!token || !process.env.TEAMCHAT_URL) return
    const headers = { authorization: `Bearer ${token.value}`, 'content-type': 'application/json' }
    await fetch(process.env.TEAMCHAT_URL, { method: 'POST', headers, body: JSON.stringify({ text }) })
  }

  ctx.on('session/event', (_session, { type, data }) => {
    if (type !== 'assistant/message') return
    const text = data.message.content.map(block => block.text ?? '').join('')
    if (text) sending.add(forward(text).catch(error => console.error(`bridge: ${error.message}`)))
  })
  ctx.effect(() => () => Promise.all(sending))
}
