/** The build hands a script the text of the style sheet. */
declare module 'stakeout:styles' {
  const text: string
  export default text
}
