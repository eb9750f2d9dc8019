/** Puts the preload into `NODE_OPTIONS` and takes it out again, leaving every other option as it was written. */

export const HANDOFF_VARIABLE = 'STAKEOUT_HANDOFF'

const LOADER_OPTION = /(?:^|\s+)(?:--import|--require|-r)(?:=|\s+)((?:"(?:\\.|[^"\\])*"|[^\s"])+)/g

/** `isOurs` recognises a preload that lies outside a folder of the package's name. */
export function withoutPreload(options: string | undefined, isOurs: (value: string) => boolean): string {
  const kept = (options ?? '').replace(LOADER_OPTION, (whole, quoted: string) => {
    const value = quoted.replace(/"((?:\\.|[^"\\])*)"/g, (_, inner: string) => inner.replace(/\\(.)/g, '$1'))
    return isOurs(value) || /dsh-stakeout[/\\](?:dist[/\\]preload\.cjs|preload)$/.test(value) ? '' : whole
  })
  return kept.trim()
}

export function withPreload(options: string | undefined, flag: '--import' | '--require', preload: string): string {
  const value = /[\s"\\]/.test(preload) ? `"${preload.replace(/["\\]/g, '\\$&')}"` : preload
  return `${withoutPreload(options, other => other === preload)} ${flag}=${value}`.trim()
}
