/** After the end of a client's input: how long the next answer may take, and the handshake's, for which the server has to start. */
export const NEXT_ANSWER_MS = 2000
export const FIRST_ANSWER_MS = 15_000
