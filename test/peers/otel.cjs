// OpenTelemetry's fs, http and undici instrumentations, with a batch processor and an exporter that discards.
const { registerInstrumentations } = require('@opentelemetry/instrumentation')
const { FsInstrumentation } = require('@opentelemetry/instrumentation-fs')
const { HttpInstrumentation } = require('@opentelemetry/instrumentation-http')
const { UndiciInstrumentation } = require('@opentelemetry/instrumentation-undici')
const { BatchSpanProcessor, NodeTracerProvider } = require('@opentelemetry/sdk-trace-node')

const exporter = {
  export(spans, done) {
    globalThis.exportedSpans = (globalThis.exportedSpans ?? 0) + spans.length
    done({ code: 0 })
  },
  shutdown: async () => {},
}
const provider = new NodeTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] })
provider.register()
globalThis.flushSpans = () => provider.forceFlush()
registerInstrumentations({
  instrumentations: [new FsInstrumentation(), new HttpInstrumentation(), new UndiciInstrumentation()],
})
for (const name of ['fs', 'fs/promises', 'http', 'https']) require(name)
require('node:module').syncBuiltinESMExports()
