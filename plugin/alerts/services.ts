/** What each webhook service allows, and how it says that it refused a message. */
import type { AlertConfig } from '../../evidence/config.ts'

export interface Service {
  perMinute: number
  /** The least time between two requests. */
  gapMs: number
  /** Where the reply's body holds a code that is not 0 for a refusal, whatever the HTTP status. */
  codeKey?: string
  /** Refusals that pass by themselves. */
  passing?: number[]
  /** What to do about the others. */
  hints?: Record<number, string>
}

const KEYWORD = 'a keyword must be one that every alert holds, such as "stakeout"'

export const SERVICES: Record<AlertConfig['format'], Service> = {
  json: { perMinute: Infinity, gapMs: 0 },
  slack: { perMinute: 60, gapMs: 1000 },
  dingtalk: {
    perMinute: 20,
    gapMs: 0,
    codeKey: 'errcode',
    passing: [-1],
    hints: {
      310000: `check alerts.secret, the clock and the robot's allowed addresses; ${KEYWORD}`,
      410100: 'the robot got over 20 messages in a minute, and is muted for ten',
    },
  },
  feishu: {
    perMinute: 100,
    gapMs: 250,
    codeKey: 'code',
    passing: [11232, 99991400],
    hints: { 19021: 'check alerts.secret and the clock', 19022: "check the robot's allowed addresses", 19024: KEYWORD },
  },
}
