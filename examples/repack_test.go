//go:build unix

// Package examples holds scripts for packagers, and their tests.
package examples

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
)

// A build is a folder in which the script runs.
type build struct{ dir, path string }

// repack runs the script with no input, so a prompt would end it.
func (b build) repack(args ...string) (stdout, stderr string, exit int) {
	var out, errs strings.Builder
	cmd := exec.Command(filepath.Join(fixtures.Checkout(), "examples", "repack.sh"), args...)
	cmd.Dir, cmd.Env = b.dir, append(os.Environ(), "PATH="+b.path)
	cmd.Stdout, cmd.Stderr = &out, &errs
	_ = cmd.Run() // the exit status is -1 if it did not start
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func (b build) read(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(b.dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// expectHash runs the script, which must print the hash that Electron's own
// packer gives the header of out.
func (b build) expectHash(t *testing.T, out string, args ...string) {
	t.Helper()
	got, stderr, exit := b.repack(args...)
	if exit != 0 {
		t.Fatalf("exit status %d: %s", exit, stderr)
	}
	want, err := fixtures.ToolScript(`import { getRawHeader } from '@electron/asar'
		import { hash } from 'node:crypto'
		console.log(hash('sha256', getRawHeader(process.argv[1]).headerString))`, filepath.Join(b.dir, out))
	if err != nil || got != want {
		t.Errorf("printed %q, want %q: %v", got, want, err)
	}
}

func TestRepackScript(t *testing.T) {
	fixtures.NeedsDownload(t)
	program := fixtures.Must(t, func() (string, error) { return fixtures.Program(t.TempDir()) })
	jq, err := exec.LookPath("jq")
	if err != nil {
		jq = fixtures.Must(t, func() (string, error) { return fixtures.Conda("jq=1.8", "jq") })
	}
	b := build{t.TempDir(), filepath.Dir(program) + ":" + filepath.Dir(jq) + ":" + os.Getenv("PATH")}

	const app = `-构建 $(touch ran) "a" 'b' *`
	const in, out = app + "/resources/app.asar", app + "/new app.asar"
	if err := (fixtures.Sample{Pinned: true}).Build(filepath.Join(b.dir, app)); err != nil {
		t.Fatal(err)
	}
	original := b.read(t, in)

	b.expectHash(t, out, in, out)
	if !bytes.Equal(b.read(t, in), original) {
		t.Error("the input changed")
	}
	b.expectHash(t, in, in)
	if !bytes.Equal(b.read(t, in), b.read(t, out)) {
		t.Error("patching in place gave other bytes")
	}
	if _, err := fixtures.Run(exec.Command(program, "status", filepath.Join(b.dir, app))); err != nil {
		t.Error("the build is not patched: ", err)
	}

	for name, c := range map[string]struct {
		args []string
		exit int
		says string
	}{
		"not an archive":    {[]string{app + "/dsh-desktop", "out.asar"}, 1, "error: "},
		"no such file":      {[]string{"missing.asar"}, 1, "error: "},
		"an unset variable": {[]string{in, ""}, 2, "error: "},
		"no arguments":      {nil, 2, "usage: "},
	} {
		if stdout, stderr, exit := b.repack(c.args...); stdout != "" || exit != c.exit || !strings.HasPrefix(stderr, c.says) {
			t.Errorf("%s: exit status %d, want %d; printed %q and %q", name, exit, c.exit, stdout, stderr)
		}
	}
	if entries, err := os.ReadDir(b.dir); err != nil || len(entries) != 1 {
		t.Errorf("the build folder holds %v, want the app alone: %v", entries, err)
	}
}
