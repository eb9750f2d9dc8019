/** The look of an exported page. It uses only the reader's own fonts and colour scheme, and loads nothing. */
export const PAGE_STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; --line: #8883; --fill: #8881; --soft: color-mix(in srgb, CanvasText 62%, Canvas) }
.pass { --tone: #2e8b57 } .warn { --tone: #c98200 } .block, .error { --tone: #d23b3b } .incomplete { --tone: #9357c9 }
details.pass { --tone: #8888 }
body { max-width: 62rem; margin: 0 auto; padding: 1.5rem 1rem 3rem; overflow-wrap: anywhere }
header { color: var(--soft); font-size: .8rem; font-weight: 600; letter-spacing: .08em; text-transform: uppercase }
h1 { font-size: 1.6rem; line-height: 1.25; margin: 2.5rem 0 .6rem; border-left: .3rem solid var(--tone); padding-left: .7rem }
header + h1 { margin-top: .6rem }
h2 { font-size: 1.15rem; margin: 2.2rem 0 .6rem; padding-bottom: .3rem; border-bottom: 1px solid var(--line) }
h3 { font-size: 1rem; margin: 1.2rem 0 .2rem }
p { margin: .4rem 0 }
table { border-collapse: collapse; width: 100%; font-size: .92rem }
th, td { text-align: left; vertical-align: top; padding: .12rem 1rem .12rem 0 }
th { color: var(--soft); font-weight: 500 } th[scope=row] { width: 9rem }
td ul { margin: 0 0 .3rem; padding: 0; list-style: none; color: var(--soft); font: .82rem/1.6 ui-monospace, monospace }
.rows { overflow-x: auto } .rows th { white-space: nowrap } .rows td { min-width: 7rem }
.rows th, .rows td { padding-block: .35rem } .rows tbody tr { border-top: 1px solid var(--line) }
.rows .number { min-width: 0; text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; padding-right: 1.6rem }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(8.5rem, 1fr)); gap: .7rem; margin: 1.2rem 0 }
dl div, figure, details { border: 1px solid var(--line); border-radius: .5rem; background: var(--fill); padding: .6rem .9rem }
dt, figcaption { color: var(--soft); font-size: .85rem } dd { margin: 0; font-size: 1.5rem; font-weight: 600 }
figure { margin: 0 } figure div { display: flex; align-items: end; gap: 2px; height: 4.5rem; margin: .5rem 0 .2rem }
figure i { flex: 1; min-height: 1px; border-radius: 2px 2px 0 0; background: var(--tone, #6f94c9) }
details { margin: .7rem 0; border-left: .3rem solid var(--tone); break-inside: avoid }
summary { cursor: pointer; font-weight: 600 }
pre { white-space: pre-wrap; background: #8882; padding: .5rem; border-radius: .3rem }
@media (max-width: 40rem) { th[scope=row] { width: 5.5rem } figure div { gap: 1px } }
@media print { * { print-color-adjust: exact } }
`
