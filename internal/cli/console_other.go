//go:build !windows

package cli

// ownsConsole is false: only Windows closes a program's window as it exits.
func ownsConsole() bool { return false }
