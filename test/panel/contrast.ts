/** The panel's texts whose contrast with what lies behind them is below WCAG's 4.5 to 1. */
export const faintTexts = page =>
  page.evaluate(`(() => {
  const canvas = document.createElement('canvas').getContext('2d', { willReadFrequently: true })
  const lightOf = layers => {
    for (const colour of ['white', ...layers]) {
      canvas.fillStyle = colour
      canvas.fillRect(0, 0, 1, 1)
    }
    const linear = [...canvas.getImageData(0, 0, 1, 1).data].map(byte => ((byte / 255 + 0.055) / 1.055) ** 2.4)
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05
  }
  const behind = node => (node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : [])
  const hasText = node => [...node.childNodes].some(child => child.nodeType === Node.TEXT_NODE && child.data.trim())
  const texts = [...document.querySelectorAll('.so-theme *')].filter(node => hasText(node) && node.checkVisibility())
  if (texts.length < 10) throw new Error('The panel is not shown')
  return texts.flatMap(node => {
    const ratio = lightOf([...behind(node), getComputedStyle(node).color]) / lightOf(behind(node))
    return Math.max(ratio, 1 / ratio) < 4.5 && !node.closest(':disabled') ? node.textContent : []
  })
})()`)
