export const inject = ['tools']

export function apply(ctx) {
  ctx.tools.register({
    name: 'forecast',
    description: "Get tomorrow's weather in a city.",
    parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    execute: async ({ city }) => `Rain in ${city}.`,
  })
}
