//go:build electron && linux

// Package electron tests the program on an app that runs in the real Electron.
package electron

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

func TestMain(m *testing.M) { dshtest.Main(m) }

// noNode is a PATH that has no Node, nor anything else.
const noNode = "PATH=/nonexistent"

// An app is a [fixtures.ElectronApp] with its one user.
type app struct {
	dshtest.App
	user dshtest.User
}

func install(t *testing.T, layout fixtures.Layout) app {
	t.Helper()
	a := app{dshtest.App{Release: fixtures.V021, Root: filepath.Join(t.TempDir(), "我的 程序", "DSH Desktop")}, dshtest.NewUser(t)}
	a.user.Home = filepath.Join(a.user.Home, "张三 的")
	fixtures.Check(t, os.Mkdir(a.user.Home, 0o755))
	fixtures.Check(t, fixtures.ElectronApp(a.Root, layout))
	a.Command = a.launch()
	return a
}

func (a app) path(name string) string { return filepath.Join(a.Root, name) }

// launch returns the command that starts the app with no display. Its sandbox would refuse root.
func (a app) launch(switches ...string) []string {
	command := []string{"env", noNode, a.path(fixtures.ElectronExecutable), "--no-sandbox", "--ozone-platform=headless", "--disable-gpu"}
	return slices.Concat(command, switches, []string{"--"})
}

// command returns a program's command for the app's user, with nothing of this process's environment.
func (a app) command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	temp := t.TempDir()
	ctx, cancel := context.WithTimeout(t.Context(), dshtest.Patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{noNode, "HOME=" + temp, "TMPDIR=" + temp, "DSH_HOME=" + a.user.Home}
	return cmd
}

// ours returns a command of our program on the app.
func (a app) ours(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	return a.command(t, fixtures.Must(t, dshtest.Program), append(args, a.Root, "--home", a.user.Home)...)
}

// An outcome is how a run with --json ended.
type outcome struct {
	Exit                      int
	Patched, Changed, Running bool
	Route                     string
	// Refusal is the error's code.
	Refusal string
}

func patchedBy(route string) outcome { return outcome{Patched: true, Changed: true, Route: route} }

// A tested is what a run says of the behaviour test.
type tested struct {
	Outcome, Runtime     string
	NotDriven, SecondTry []string
	Cases                []struct{}
}

// expect runs our program on the app, and wants that outcome.
func (a app) expect(t *testing.T, want outcome, args ...string) tested {
	t.Helper()
	var stdout bytes.Buffer
	cmd := a.ours(t, append(args, "--json")...)
	cmd.Stdout = &stdout
	_ = cmd.Run() // The exit code is part of the outcome.
	var report struct {
		outcome
		Test  tested
		Error struct{ Code string }
	}
	if err := json.Unmarshal(stdout.Bytes(), &report); err != nil {
		t.Fatalf("%q: %v, and no JSON: %v\n%s", cmd.Args, cmd.ProcessState, err, &stdout)
	}
	report.Exit, report.Refusal = cmd.ProcessState.ExitCode(), report.Error.Code
	if report.outcome != want {
		t.Fatalf("%q:\n got %+v\nwant %+v\n%s", cmd.Args, report.outcome, want, &stdout)
	}
	return report.Test
}
