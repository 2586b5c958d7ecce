//go:build linux

package safety

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"dsh-retry-five/fixtures"
)

const (
	patchFile    = "cordis.patch.yml"
	pluginModule = "retry-five/plugin.mjs"
)

var usedHome = tree{}.with(tree{"profiles/web/package.json": file("{}"), patchFile: withMode(0o600, "# mine\n- id: a\n")})

// inHome returns the arguments of a command on the plugin in dir, given an app.
func inHome(app, dir string, command ...string) []string {
	return append(command, "--route", "plugin", "--home", dir, app)
}

// portable returns what the home in dir holds, with its own path taken out of the row.
func portable(t *testing.T, dir string) tree {
	now := read(t, dir)
	if rows, ok := now[patchFile]; ok {
		now[patchFile] = withMode(rows.Mode, strings.ReplaceAll(rows.Data, dir, "/moved"))
	}
	return now
}

func TestPluginFaultAtEachStep(t *testing.T) {
	nothingRuns(t)
	t.Parallel()
	app := packed.original.get(t).install(t)
	for kind, original := range map[string]tree{"rows": usedHome, "no file": usedHome.except(patchFile)} {
		dir := original.install(t)
		shipped.run(t, inHome(app, dir, "apply", "--no-test")...).ok(t)
		installed := portable(t, dir)
		for name, before := range map[string]tree{
			"apply": original, "restore": installed, "upgrade": installed.with(tree{pluginModule: file("export function apply() {}")}),
		} {
			command, after := []string{"apply", "--no-test"}, installed
			if name == "restore" {
				command, after = []string{name}, original
			}
			parallel(t, kind+" "+name, func(t *testing.T) {
				eachFault(t, before, func(dir string) []string { return inHome(app, dir, command...) }, func(t *testing.T, a aftermath) {
					now := portable(t, a.dir).without(staged)
					for name, e := range now {
						if e != before[name] && e != after[name] {
							t.Fatalf("%s is neither the old file nor the new: %v", name, e)
						}
					}
					if now[patchFile] != original[patchFile] && now[pluginModule] == (entry{}) {
						t.Fatal("the row is there without the module")
					}
					if !a.novel || a.exit == 1 {
						return
					}
					other := clone(t, a.dir)
					shipped.run(t, inHome(app, a.dir, "apply", "--no-test")...).ok(t)
					same(t, "after the next apply", portable(t, a.dir), installed)
					shipped.run(t, inHome(app, other, "restore")...).ok(t)
					holds(t, other, original)
				})
			})
		}
	}
	t.Cleanup(func() { holds(t, app, packed.original.get(t)) })
}

func TestPluginHoldsTheHomesLock(t *testing.T) {
	t.Parallel()
	app, home := packed.original.get(t).install(t), usedHome.install(t)
	_, resume, _ := paused(t, inHome(app, home)...)
	shipped.run(t, inHome(loose.original.get(t).install(t), home, "apply", "--no-test")...).refused(t, "locked")
	shipped.run(t, inHome(app, home, "restore")...).refused(t, "locked")
	resume().ok(t)
}

func TestPluginLosesNoEditMadeMeanwhile(t *testing.T) {
	t.Parallel()
	app, edit := packed.original.get(t).install(t), tree{patchFile: file("- id: written meanwhile\n")}
	for _, original := range []tree{usedHome, usedHome.except(patchFile)} {
		home := original.install(t)
		_, resume, _ := paused(t, inHome(app, home)...)
		fixtures.Check(t, edit.writeTo(home))
		resume().refused(t, "changed-meanwhile", patchFile)
		holds(t, home, original.with(edit))
	}
}

func TestPluginLeavesWhatItCannotEdit(t *testing.T) {
	t.Parallel()
	app := packed.original.get(t).install(t)
	for code, changes := range map[string]tree{
		"config-unsafe":   {patchFile: link("elsewhere.yml"), "elsewhere.yml": file("[]")},
		"in-the-way":      {"retry-five/package.json": file(`{"name":"theirs"}`)},
		"outside-install": {"retry-five": link(tempDir(t, memory))},
	} {
		home := usedHome.with(changes).install(t)
		shipped.run(t, inHome(app, home, "apply", "--no-test")...).refused(t, code)
		holds(t, home, usedHome.with(changes))
	}
}

func TestPluginBelongsToTheHomesOwner(t *testing.T) {
	t.Parallel()
	home := owned(t, tree{})
	cmd := shipped.command(t, "apply", "--no-test", "--route", "plugin", loose.original.get(t).install(t))
	cmd.Env = append(cmd.Env, "HOME="+home)
	start(t, through(t, cmd, "sh", "-c", `umask 077 && exec "$@"`, "sh"))().ok(t)
	made := read(t, home)
	if made[".config/dsh-desktop/harness/"+patchFile] == (entry{}) {
		t.Fatalf("the home was not made: %v", made)
	}
	uid, gid := owner()
	for name := range maps.Keys(made) {
		info, err := os.Stat(filepath.Join(home, name))
		fixtures.Check(t, err)
		if int(info.Sys().(*syscall.Stat_t).Uid) != uid || int(info.Sys().(*syscall.Stat_t).Gid) != gid {
			t.Errorf("%s belongs to someone else", name)
		}
	}
}

func TestAHomeThatCannotBeWrittenIsNotBlamedOnTheApp(t *testing.T) {
	t.Parallel()
	app, home := owned(t, loose.original.get(t)), owned(t, usedHome)
	for _, args := range [][]string{{"patience", "10", "--home", home, app}, inHome(app, home, "apply", "--no-test")} {
		withFault(t, "erofs rename", args...).refused(t, "read-only", "make DSH's home writable")
		fixtures.Check(t, os.Chmod(home, 0o555))
		run := asOwner(t, args...)
		fixtures.Check(t, os.Chmod(home, 0o755))
		run.refused(t, "no-permission", "make DSH's home writable")
		holds(t, home, usedHome)
	}
}

func TestPluginIsOfferedWhereItWouldHelp(t *testing.T) {
	t.Parallel()
	const offer = "apply --route plugin"
	original := withApp(t, packed.original.get(t))
	app := original.install(t)
	withFault(t, "erofs rename", packed.apply(app)...).refused(t, "read-only", offer)
	for _, command := range []string{"apply", "status", "restore"} {
		shipped.run(t, command, tree{"DSH.AppImage": file("")}.install(t)+"/DSH.AppImage").refused(t, "appimage", command+" --route plugin")
	}

	quit := startApp(t, app)
	defer quit()
	shipped.run(t, packed.apply(app)...).refused(t, "app-running", offer)
	if r := shipped.run(t, inHome(app, usedHome.install(t), "apply", "--no-test")...).ok(t); !r.RestartRequired || !r.noted("plugin-restart") {
		t.Errorf("a running DSH may not notice a new row; got %v", r)
	}
	holds(t, app, original)
}
