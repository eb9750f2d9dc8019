/** Bundles the package into `dist/`. One file loads many times faster than the hundreds that it is made from. */
import { execFileSync } from 'node:child_process'
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, join } from 'node:path'
import { build, type BuildOptions, type Metafile, type Plugin } from 'esbuild'
import { QUICK_COMMANDS } from '../cli/quick-commands.ts'
import { licencesOf } from './licences.ts'
import { pageBundles } from './pages.ts'

const root = dirname(import.meta.dirname)
const dist = join(root, 'dist')

const common: BuildOptions = {
  absWorkingDir: root,
  outdir: dist,
  bundle: true,
  platform: 'node',
  // Older releases than the required one are not refused for their version alone.
  target: 'node20',
  metafile: true,
  logLevel: 'warning',
  legalComments: 'none',
  define: { BUNDLED: 'true' },
}

/** esbuild's interop copies a built-in's properties at each default import, and that runs all its lazy loaders. */
const plainBuiltins: Plugin = {
  name: 'plain-builtins',
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      loader: 'ts',
      contents: readFileSync(path, 'utf8').replace(
        /^import (\w+)(?:, \{ type [^}]*\})? from ('node:\w+')$/gm,
        'const $1 = require($2)',
      ),
    }))
  },
}

const commonJs: BuildOptions = {
  ...common,
  plugins: [plainBuiltins],
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  define: { ...common.define, 'import.meta.url': '__filename', 'import.meta.dirname': '__dirname' },
}

const modules: BuildOptions = {
  ...common,
  format: 'esm',
  // Bundled CommonJS libraries require built-ins.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
}

const bundles: BuildOptions[] = [
  // Any Node that a plugin starts must be able to parse the preload's first file.
  { ...commonJs, target: 'node10', entryPoints: { preload: 'preload/entry.ts' } },
  {
    ...commonJs,
    entryPoints: {
      runtime: 'preload/runtime.ts',
      cli: 'cli/main.ts',
      ...Object.fromEntries(
        readdirSync(join(root, 'cli', 'work')).map(file => [`work-${basename(file, '.ts')}`, `cli/work/${file}`]),
      ),
    },
  },
  // These are read before a short command answers, and less text parses sooner.
  {
    ...commonJs,
    minifyWhitespace: true,
    minifySyntax: true,
    entryPoints: {
      commands: 'cli/commands.ts',
      ...Object.fromEntries(QUICK_COMMANDS.map(name => [`command-${name}`, `cli/commands/${name}.ts`])),
    },
  },
  { ...commonJs, entryPoints: { 'scan-worker': 'static/worker.ts' }, external: ['oxc-parser'] },
  { ...commonJs, entryPoints: { 'panel-worker': 'plugin/panel/worker.ts' } },
  ...pageBundles(common),
  // What the plugin imports on first need lands in chunks that DSH's boot does not read.
  { ...modules, splitting: true, chunkNames: 'plugin-[name]-[hash]', entryPoints: { plugin: 'plugin/index.ts' } },
  { ...modules, entryPoints: { api: 'plugin/api.ts', 'scan-finisher': 'plugin/scans/finisher.ts' } },
  { ...commonJs, outExtension: {}, entryPoints: { 'vendor/lib/register': 'probe/host/import-hook.ts' } },
  {
    ...commonJs,
    minify: true,
    entryPoints: {
      ...Object.fromEntries(['ipaddr.js', 'js-yaml', 'pino', 'tldts', 'yaml'].map(name => [`vendor/${name}`, name])),
    },
  },
]

rmSync(dist, { recursive: true, force: true })
const results = await Promise.all(bundles.map(options => build(options)))
chmodSync(join(dist, 'cli.cjs'), 0o755)
writeFileSync(join(dist, 'help.txt'), execFileSync(process.execPath, [join(dist, 'cli.cjs'), 'help']))
writeFileSync(join(dist, 'vendor', 'package.json'), '{ "type": "commonjs" }\n')
writeFileSync(
  join(dist, 'LICENCES.txt'),
  licencesOf(
    root,
    results.map(({ metafile }) => metafile as Metafile),
  ),
)

const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin', 'tsc')
execFileSync(process.execPath, [tsc, '--project', join(root, 'build', 'tsconfig.types.json')], { stdio: 'inherit' })
