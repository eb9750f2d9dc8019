/** The panel's page, built twice: as DSH's client half on the host's React, and whole for `stakeout panel`. */
import { buildSync, type BuildOptions, type Plugin } from 'esbuild'
import { PACKAGE_NAME } from '../evidence/words.ts'

const PAGE = 'plugin/panel/page'
const STYLES = `${PAGE}/styles/index.css`

export function pageBundles(common: BuildOptions): BuildOptions[] {
  const browser: BuildOptions = {
    ...common,
    platform: 'browser',
    target: 'es2022',
    jsx: 'automatic',
    charset: 'utf8',
    minify: true,
    define: { 'process.env.NODE_ENV': '"production"' },
  }
  const stylesAsText: Plugin = {
    name: 'styles-as-text',
    setup(bundler) {
      bundler.onResolve({ filter: /^stakeout:styles$/ }, () => ({ path: STYLES, namespace: 'styles' }))
      bundler.onLoad({ filter: /./, namespace: 'styles' }, () => ({
        loader: 'text',
        contents: buildSync({ ...browser, entryPoints: [STYLES], write: false }).outputFiles[0]?.text,
      }))
    },
  }
  return [
    {
      ...browser,
      entryPoints: { client: `${PAGE}/in-dsh.tsx` },
      format: 'cjs',
      external: ['react', 'react/jsx-runtime'],
      plugins: [stylesAsText],
      banner: { js: `window.__ModuleLoader__.load({ id: '${PACKAGE_NAME}', factory(require) { const module = {};` },
      footer: { js: 'return module.exports } })' },
    },
    { ...browser, entryPoints: { 'panel-page': `${PAGE}/alone.tsx` }, format: 'iife' },
    { ...browser, entryPoints: { 'panel-page': STYLES } },
  ]
}
