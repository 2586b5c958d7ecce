package patcher_test

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/asar"
	"dsh-retry-five/fixtures"
	"dsh-retry-five/patcher"
	"dsh-retry-five/patcher/msg"
)

// Paths in an app.
const (
	appArchive = "resources/app.asar"
	appHost    = "resources/host-module-fallback.mjs"
	appBackup  = "resources/local-fixes/upstream-retry-five"
)

// An app is a stand-in install that a test works on. Such tests do not run side
// by side: a child of another test would hold the archive, and pass for the app.
type app struct {
	*testing.T
	root string
}

// newApp builds a Windows app, whose fuses count on any system.
func newApp(t *testing.T, spec fixtures.Sample) app {
	a := app{t, t.TempDir()}
	t.Setenv(fixtures.ProcVariable, a.root)
	spec.StandIn, spec.Platform = true, "windows"
	fixtures.Check(a, spec.Build(a.root))
	return a
}

func moduleEntry(i int) string {
	return "node_modules/@deepseek-ai/" + fixtures.Packages[i] + "/lib/index.js"
}

func (a app) path(name string) string { return filepath.Join(a.root, filepath.FromSlash(name)) }

func (a app) has(name string) bool {
	_, err := os.Stat(a.path(name))
	return err == nil
}

func (a app) read(name string) string {
	a.Helper()
	data, err := os.ReadFile(a.path(name))
	fixtures.Check(a, err)
	return string(data)
}

// write replaces a file, as an installer does.
func (a app) write(name, text string) {
	a.Helper()
	a.remove(name)
	fixtures.Check(a, os.MkdirAll(filepath.Dir(a.path(name)), 0o755))
	fixtures.Check(a, os.WriteFile(a.path(name), []byte(text), 0o644))
}

func (a app) remove(name string) {
	a.Helper()
	fixtures.Check(a, os.RemoveAll(a.path(name)))
}

// files returns the content of each regular file, by name.
func (a app) files() map[string]string {
	files := map[string]string{}
	for name, e := range fixtures.Snapshot(a, a.root) {
		if e.Mode.IsRegular() {
			files[name] = e.Data
		}
	}
	return files
}

// holds checks that the app's files are exactly these.
func (a app) holds(want map[string]string) {
	a.Helper()
	got := a.files()
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
		if got[name] != want[name] {
			a.Fatalf("%s has %d bytes that are not the %d wanted", name, len(got[name]), len(want[name]))
		}
	}
}

// module returns the text of a module's own file, where Electron would find it,
// and the name of that file, or "" if it is packed.
func (a app) module(i int) (text, file string) {
	a.Helper()
	if file = "resources/app/" + moduleEntry(i); !a.has(appArchive) {
		return a.read(file), file
	}
	archive, err := asar.OpenReader(a.path(appArchive))
	fixtures.Check(a, err)
	defer archive.Close()
	entry, err := archive.Entry(moduleEntry(i))
	fixtures.Check(a, err)
	if file = appArchive + ".unpacked/" + moduleEntry(i); entry.Unpacked {
		return a.read(file), file
	}
	data, err := fs.ReadFile(archive, moduleEntry(i))
	fixtures.Check(a, err)
	fixtures.Check(a, archive.Verify(moduleEntry(i), data))
	return string(data), ""
}

// editModule changes a module as another patcher would.
func (a app) editModule(i int, change func(string) string) {
	a.Helper()
	text, file := a.module(i)
	if file != "" {
		a.write(file, change(text))
		return
	}
	archive, err := asar.OpenReader(a.path(appArchive))
	fixtures.Check(a, err)
	rewrite, err := archive.Replace(map[string][]byte{moduleEntry(i): []byte(change(text))})
	fixtures.Check(a, err)
	var out bytes.Buffer
	_, err = rewrite.WriteTo(&out)
	fixtures.Check(a, errors.Join(err, archive.Close()))
	a.write(appArchive, out.String())
}

func (a app) tryApply(route patcher.Route) (*patcher.Report, error) {
	return patcher.Apply(a.Context(), a.root, patcher.Options{NoTest: true, Route: route})
}

func (a app) tryRestore() (*patcher.Report, error) {
	return patcher.Restore(a.Context(), a.root, patcher.Options{})
}

func (a app) status() *patcher.Report {
	a.Helper()
	report, err := patcher.Status(a.root)
	fixtures.Check(a, err)
	return report
}

// apply checks that the app ends up patched, with a backup.
func (a app) apply(route patcher.Route) *patcher.Report {
	a.Helper()
	report, err := a.tryApply(route)
	if fixtures.Check(a, err); !report.Changed || !report.Patched || report.Backup.State != patcher.BackupOK {
		a.Fatalf("apply: %+v, backup %+v", report, report.Backup)
	}
	return report
}

// restore checks that the app ends up unpatched, and whether that took the marks.
func (a app) restore(byMarks bool) {
	a.Helper()
	report, err := a.tryRestore()
	if fixtures.Check(a, err); !report.Changed || report.Patched || a.status().Patched || hasNote(report, "restored-by-marks") != byMarks {
		a.Fatalf("restore: %+v", report)
	}
}

// refuses checks that a command is refused with the code, and changes nothing.
func (a app) refuses(code string, command func() (*patcher.Report, error)) (hint string) {
	a.Helper()
	before := a.files()
	_, err := command()
	refusal, ok := errors.AsType[*msg.Refusal](err)
	if !ok || refusal.Code != code {
		a.Fatalf("got %#v; want the refusal %q", err, code)
	}
	a.holds(before)
	return refusal.Hint.EN
}

func hasPatch(text string) bool { return strings.Contains(text, "retryFive") }
