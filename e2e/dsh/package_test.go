//go:build linux

package dsh_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"dsh-retry-five/devtools/release/pack"
	"dsh-retry-five/fixtures"
	"dsh-retry-five/fixtures/dshtest"
)

func TestThePackage(t *testing.T) {
	t.Parallel()
	a := unpatched(t)
	add := func(t *testing.T, source string) dshtest.User {
		u := dshtest.NewUser(t)
		dshPlugin(t, a, u, "add", source)
		verdict(t, a, u, "on")
		a.Refused(t, u, 6)
		return u
	}
	dshtest.SideBySide(t, map[string]func(*testing.T){
		"from a git URL": func(t *testing.T) { add(t, gitURL(t)) },
		"from the release's file, and removed": func(t *testing.T) {
			u := add(t, releasedPackage(t))
			dshPlugin(t, a, u, "remove", "dsh-retry-five")
			verdict(t, a, u, "off")
			a.Refused(t, u, 1)
		},
	})
}

// unpatched returns 0.2.1 where the cache holds it, for tests that change only a home.
func unpatched(t *testing.T) dshtest.App {
	root := fixtures.Must(t, fixtures.V021.Whole)
	return dshtest.App{Release: fixtures.V021, Root: root, Command: []string{fixtures.Must(t, fixtures.Node), filepath.Join(root, fixtures.Command)}}
}

// releasedPackage writes the package as a release holds it, and returns its path.
func releasedPackage(t *testing.T) string { return packageOf(t, fixtures.Checkout()) }

func packageOf(t *testing.T, repository string) string {
	name, archive, err := pack.Plugin(os.DirFS(repository))
	fixtures.Check(t, err)
	path := filepath.Join(t.TempDir(), "我的 downloads", name)
	fixtures.Check(t, os.Mkdir(filepath.Dir(path), 0o755))
	fixtures.Check(t, os.WriteFile(path, archive, 0o644))
	return path
}

// gitURL names the package in a new repository, since the checkout may be none.
func gitURL(t *testing.T) string {
	dir := t.TempDir()
	fixtures.Check(t, os.CopyFS(filepath.Join(dir, "plugin"), os.DirFS(filepath.Join(fixtures.Checkout(), "plugin"))))
	for _, args := range [][]string{{"init"}, {"add", "."}, {"-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-m", "Add the package"}} {
		git := exec.CommandContext(t.Context(), "git", args...)
		git.Dir, git.Env = dir, []string{"HOME=" + dir}
		_, err := fixtures.Run(git)
		fixtures.Check(t, err)
	}
	return "git+file://" + dir + "#path:/plugin"
}

// dshPlugin runs "dsh plugin" on the headless profile, and wants it to succeed.
func dshPlugin(t *testing.T, a dshtest.App, u dshtest.User, args ...string) {
	t.Helper()
	cmd := a.Dsh(t, u, append([]string{"plugin", "--profile", "headless"}, args...)...)
	givePnpm(t, u, cmd)
	_, err := fixtures.Run(cmd)
	fixtures.Check(t, err)
}

// givePnpm puts pnpm on cmd's PATH. Its registry is on loopback, and must never be asked.
func givePnpm(t *testing.T, u dshtest.User, cmd *exec.Cmd) {
	home := u.Work // pnpm keeps its store there, and refuses to go on with another.
	registry := dshtest.Serve(t, dshtest.Status(404))
	fixtures.Check(t, os.WriteFile(filepath.Join(home, ".npmrc"), []byte("registry="+registry.URL+"\nupdate-notifier=false\n"), 0o644))
	node, tools := fixtures.Must(t, fixtures.Node), fixtures.Must(t, fixtures.Tools)
	cmd.Env = append(cmd.Env, "HOME="+home, "PATH="+tools+"/node_modules/.bin:"+filepath.Dir(node)+":/usr/bin:/bin")
	t.Cleanup(func() {
		if n := len(registry.Requests()); n > 0 {
			t.Errorf("pnpm sent %d requests to its registry", n)
		}
	})
}
