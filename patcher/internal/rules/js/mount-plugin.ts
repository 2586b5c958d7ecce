// The plugin, for an unpatched DSH.

import type { Context } from './dsh.ts'
import { start } from './start.ts'

/** The bundler fills this in. */
declare const PLUGIN_NAME: string

export const name = PLUGIN_NAME

export function apply(ctx: Context): void {
  start(ctx, name)
}
