//go:build electron && linux

package electron

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"dsh-retry-five/fixtures"
)

func TestFuses(t *testing.T) {
	t.Parallel()
	a := install(t, fixtures.Packed)
	exe := a.path(fixtures.ElectronExecutable)
	// Only Windows and macOS check the archive, so the executable is read as one for Windows.
	routeOnWindows := func(route string) {
		t.Helper()
		fixtures.Check(t, os.Rename(exe, exe+".exe"))
		a.expect(t, outcome{Exit: 3, Route: route}, "status")
		fixtures.Check(t, os.Rename(exe+".exe", exe))
	}

	// TestTheShippedTest shows that we read run-as-node as on.
	wantFuses(t, exe, "run as node: true, integrity: false")
	routeOnWindows("archive")

	unlink(t, exe)
	_, err := fixtures.ToolScript(`import { flipFuses, FuseVersion, FuseV1Options as Fuse } from '@electron/fuses'
		await flipFuses(process.argv[1], { version: FuseVersion.V1, [Fuse.RunAsNode]: false, [Fuse.EnableEmbeddedAsarIntegrityValidation]: true })`, exe)
	fixtures.Check(t, err)
	wantFuses(t, exe, "run as node: false, integrity: true")
	routeOnWindows("hook")

	started := a.watchStarts(t)
	out, err := fixtures.Run(a.ours(t, "apply"))
	fixtures.Check(t, err)
	if !strings.Contains(strings.ToLower(out), "not tested") {
		t.Errorf("apply does not say that the patch was not tested:\n%s", out)
	}
	if started() {
		t.Error("apply started the app, which opens a window")
	}
	a.expect(t, outcome{Patched: true, Route: "archive"}, "status")

	// This loads the libraries as a start does, and runs nothing.
	cmd := a.command(t, exe)
	cmd.Env = append(cmd.Env, "LD_TRACE_LOADED_OBJECTS=1")
	if _, err = fixtures.Run(cmd); !started() {
		t.Errorf("a start of the app would not be seen: %v", err)
	}
}

// wantFuses compares what @electron/fuses reads.
func wantFuses(t *testing.T, exe, want string) {
	t.Helper()
	got, err := fixtures.ToolScript(`import { getCurrentFuseWire, FuseState, FuseV1Options as Fuse } from '@electron/fuses'
		const wire = await getCurrentFuseWire(process.argv[1]), on = fuse => wire[fuse] === FuseState.ENABLE
		console.log('run as node: %s, integrity: %s', on(Fuse.RunAsNode), on(Fuse.EnableEmbeddedAsarIntegrityValidation))`, exe)
	if got != fmt.Sprintln(want) {
		t.Fatalf("@electron/fuses reads %q (%v), want %q", got, err, want)
	}
}

// unlink gives a file bytes of its own, which it shared with the cache. Another
// process copies them, since one of our children could inherit the open file and keep it from running.
func unlink(t *testing.T, name string) {
	t.Helper()
	_, err := fixtures.ToolScript(`import { copyFileSync, renameSync } from 'node:fs'
		const [, name] = process.argv
		copyFileSync(name, name + '.own')
		renameSync(name + '.own', name)`, name)
	fixtures.Check(t, err)
}

// watchStarts returns a function that tells whether the executable has been started
// since it was last called. With no display the app would die before its script
// ran, so this goes by a library that the system loads for it.
func (a app) watchStarts(t *testing.T) (started func() bool) {
	t.Helper()
	library := a.path("libffmpeg.so")
	unlink(t, library)
	watch, err := syscall.InotifyInit1(syscall.IN_NONBLOCK | syscall.IN_CLOEXEC)
	fixtures.Check(t, err)
	t.Cleanup(func() { _ = syscall.Close(watch) })
	_, err = syscall.InotifyAddWatch(watch, library, syscall.IN_OPEN)
	fixtures.Check(t, err)
	return func() bool {
		n, _ := syscall.Read(watch, make([]byte, 4096)) // It fails if there is nothing to read.
		return n > 0
	}
}
