/** The small pieces that every view is made of. */
import { type ReactElement, type ReactNode, useEffect, useRef, useState } from 'react'
import { printable } from '../../../evidence/text.ts'
import type { Words } from '../answers.ts'
import { commandLine } from '../command-line.ts'
import { Icon, type IconName } from './icon.tsx'
import { useWording } from './session.ts'

export type Tone = 'grave' | 'warn' | 'fine' | 'plain'

/** Text that a plugin may have chosen: on one line, with hidden characters spelled out, and set apart from our own. */
export function Text({ children, code, cut }: { children: string; code?: boolean; cut?: boolean }): ReactElement {
  const text = printable(children)
  const shown = <bdi className={code ? 'so-text so-code' : 'so-text'}>{text}</bdi>
  if (!cut) return shown
  // A path or a host says most at its end, and a command at its start.
  return (
    <span className="so-cut" dir={code && !text.includes(' ') ? 'rtl' : 'ltr'} title={text}>
      {shown}
    </span>
  )
}

export function Lines({ children }: { children: string }): ReactElement {
  return (
    <pre className="so-lines" tabIndex={0}>
      {children.trimEnd().split('\n').map(printable).join('\n')}
    </pre>
  )
}

export function Pill({ tone, icon, children }: { tone: Tone; icon?: IconName; children: ReactNode }): ReactElement {
  return (
    <span className="so-pill" data-tone={tone}>
      {icon && <Icon name={icon} />}
      {children}
    </span>
  )
}

interface ButtonProps {
  look?: 'main' | 'danger' | 'link'
  disabled?: boolean
  onClick(): void
  children: ReactNode
}

export function Button({ look, ...rest }: ButtonProps): ReactElement {
  return <button type="button" className="so-button" data-look={look} {...rest} />
}

interface SelectProps<Value> {
  label: string
  value: Value
  options: (readonly [value: Value, label: string])[]
  onChange(value: Value): void
}

export function Select<Value>({ label, value, options, onChange }: SelectProps<Value>): ReactElement {
  return (
    <span className="so-select">
      <select
        aria-label={label}
        value={options.findIndex(([each]) => each === value)}
        onChange={({ target }) => onChange(options[target.selectedIndex]?.[0] as Value)}
      >
        {options.map(([, text], at) => (
          <option key={at} value={at}>
            {printable(text)}
          </option>
        ))}
      </select>
    </span>
  )
}

export function Empty({
  icon,
  title,
  children,
}: {
  icon: IconName
  title: string
  children?: ReactNode
}): ReactElement {
  return (
    <div className="so-empty">
      <Icon name={icon} />
      <strong>{title}</strong>
      {children}
    </div>
  )
}

export function Failure({ children }: { children: string | undefined }): ReactElement | null {
  if (children === undefined) return null
  return (
    <p className="so-note" data-tone="grave" role="alert">
      <Text>{children}</Text>
    </p>
  )
}

/** Rows with no value are left out. */
export function Facts({ rows }: { rows: (readonly [label: string, value: string | undefined])[] }): ReactElement {
  return (
    <dl className="so-facts">
      {rows.flatMap(([label, value]) =>
        value ? (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              <Text>{value}</Text>
            </dd>
          </div>
        ) : (
          []
        ),
      )}
    </dl>
  )
}

export function Commands({ commands }: { commands: Words[] }): ReactElement {
  const say = useWording()
  const [copied, setCopied] = useState<string>()
  const text = commands.map(commandLine).join('\n')
  const copy = (): void =>
    void navigator.clipboard.writeText(text).then(
      () => setCopied(text),
      () => setCopied(undefined),
    )
  return (
    <div className="so-commands">
      <div>
        {commands.map(commandLine).map(line => (
          <code key={line}>{line}</code>
        ))}
      </div>
      <Button onClick={copy}>{copied === text ? say.copied : say.copy}</Button>
    </div>
  )
}

interface PagerProps {
  offset: number
  size: number
  total: number
  onChange(offset: number): void
}

export function Pager({ offset, size, total, onChange }: PagerProps): ReactElement | null {
  const say = useWording()
  const row = useRef<HTMLDivElement>(null)
  if (offset === 0 && total <= size) return null
  function turn(to: number): void {
    row.current?.closest('.so-view')?.scrollTo(0, 0)
    onChange(to)
  }
  return (
    <div ref={row} className="so-row so-pager">
      <Button disabled={offset === 0} onClick={() => turn(offset - size)}>
        {say.previous}
      </Button>
      <span className="so-soft">{`${Math.min(offset + 1, total)}–${Math.min(offset + size, total)} / ${total}`}</span>
      <Button disabled={offset + size >= total} onClick={() => turn(offset + size)}>
        {say.next}
      </Button>
    </div>
  )
}

interface ModalProps {
  className: string
  label: string
  onClose(): void
  children(close: () => void): ReactNode
}

/** The browser's own dialog keeps the focus inside, closes on Escape, and gives the focus back. */
export function Modal({ className, label, onClose, children }: ModalProps): ReactElement {
  const dialog = useRef<HTMLDialogElement>(null)
  const close = (): void => dialog.current?.close()
  useEffect(() => dialog.current?.showModal(), [])
  return (
    <dialog
      ref={dialog}
      className={`so-theme so-modal ${className}`}
      aria-label={label}
      onClose={({ target }) => target === dialog.current && onClose()}
      onMouseDown={({ target }) => target === dialog.current && close()}
      // DSH's own dialog, around ours, would close too.
      onKeyDown={event => event.key === 'Escape' && event.stopPropagation()}
    >
      {children(close)}
    </dialog>
  )
}
