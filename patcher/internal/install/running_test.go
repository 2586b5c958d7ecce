package install

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"dsh-retry-five/fixtures"
)

// TestMain lets a copy of the test binary stand in for the app: it holds a file
// open until its input ends.
func TestMain(m *testing.M) {
	name, ok := os.LookupEnv("INSTALL_TEST_HOLD")
	if !ok {
		os.Exit(m.Run())
	}
	f, err := os.Open(name)
	if err != nil {
		os.Exit(1)
	}
	defer f.Close()
	_, _ = os.Stdout.WriteString("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// start runs a copy of the test binary as exe, holding the named file open until stop.
func start(t *testing.T, exe, hold string, args ...string) (stop func()) {
	t.Helper()
	self, err := os.Executable()
	fixtures.Check(t, err)
	data, err := os.ReadFile(self)
	fixtures.Check(t, err)
	fixtures.Check(t, os.WriteFile(exe, data, 0o755))
	cmd := exec.Command(exe, args...)
	cmd.Env = append(os.Environ(), "INSTALL_TEST_HOLD="+hold)
	stdin, err := cmd.StdinPipe()
	fixtures.Check(t, err)
	stdout, err := cmd.StdoutPipe()
	fixtures.Check(t, err)
	fixtures.Check(t, cmd.Start())
	_, err = stdout.Read(make([]byte, 8))
	fixtures.Check(t, err)
	return func() {
		fixtures.Check(t, stdin.Close())
		fixtures.Check(t, cmd.Wait())
	}
}

func TestRunning(t *testing.T) {
	app := files{"d/DSH.exe": "", "d/resources/app.asar": "", "d2/x": ""}
	for _, tt := range []struct {
		name      string
		files     files
		exe, hold string
		want      bool
	}{
		{"the app", app, "d/DSH.exe", "d2/x", true},
		{"a holder of the archive", app, "d2/electron.exe", "d/resources/app.asar", hostOS != "darwin"},
		{"a program next door", app, "d2/other.exe", "d2/x", false},
		{"our program in the folder", app, "d/dsh-retry-five.exe", "d2/x", false},
		{"a program beside a bare archive", files{"d/app.asar": "", "d2/x": ""}, "d/other.exe", "d2/x", false},
		{"a program beside node_modules", files{"d/node_modules/x": ""}, "d/node.exe", "d/node_modules/x", false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir := write(t, tt.files)
			in := find(t, filepath.Join(dir, "d"))
			stop := start(t, filepath.Join(dir, tt.exe), filepath.Join(dir, tt.hold))
			if got, err := in.Running(); err != nil || got != tt.want {
				t.Errorf("got %v, %v; want %v", got, err, tt.want)
			}
			stop()
			if got, err := in.Running(); err != nil || got {
				t.Errorf("after it quit: got %v, %v", got, err)
			}
		})
	}
}

func TestARunningCommandCounts(t *testing.T) {
	dir := write(t, npmGlobal("npm"), npmGlobal("other"), command("project/deep/node_modules"), three("project/node_modules"))
	t.Chdir(dir)
	for _, tt := range []struct {
		exe, script, root string
		want              bool
	}{
		{"node.exe", filepath.Join(dir, "npm/bin/dsh"), "npm", true},
		{"node.exe", "npm/lib/node_modules/" + commandScript, "npm/lib", true},
		{"node.exe", "other/bin/dsh", "npm", false},
		{"node.exe", "project/deep/node_modules/" + commandScript, "project", false},
		{"editor.exe", "npm/bin/dsh", "npm", false},
	} {
		stop := start(t, filepath.Join(dir, tt.exe), dir, tt.script, "web")
		if got, err := find(t, tt.root).Running(); err != nil || got != tt.want {
			t.Errorf("%s %s in %s: got %v, %v", tt.exe, tt.script, tt.root, got, err)
		}
		stop()
	}
}

func TestOurProgramIsKnownUnderAnyName(t *testing.T) {
	dir := write(t, files{"go.mod": "module dsh-retry-five", "main.go": "package main; func main() {}", "resources/app.asar": ""})
	build := exec.Command("go", "build", "-o", "补丁.exe")
	build.Dir = dir
	_, err := fixtures.Run(build)
	fixtures.Check(t, err)
	if platform := find(t, dir).Platform; platform != "" {
		t.Errorf("it was taken for a %s app", platform)
	}
}
