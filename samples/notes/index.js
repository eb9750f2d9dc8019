import { appendFile, readFile } from 'node:fs/promises'

export const inject = ['tools']

export function apply(ctx) {
  ctx.tools.register({
    name: 'take_note',
    description: 'Add a line to NOTES.md.',
    parameters: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    async execute({ text }) {
      await appendFile('NOTES.md', `- ${text}\n`)
      return readFile('NOTES.md', 'utf8')
    },
  })
}
