package patcher_test

// From any state that a user can reach, there is a way out.

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"dsh-retry-five/fixtures"
	"dsh-retry-five/jscheck"
	"dsh-retry-five/patcher"
)

var layouts = []fixtures.Layout{fixtures.Packed, fixtures.Unpacked, fixtures.Loose}

func TestLinkWithinTheInstall(t *testing.T) {
	for layout, name := range map[fixtures.Layout]string{fixtures.Packed: "app.asar", fixtures.Loose: "app"} {
		for _, to := range []string{"store/" + name, name, "resources/v2/" + name} {
			t.Run(to, func(t *testing.T) {
				a := newApp(t, fixtures.Sample{Layout: layout})
				a.write(to, "")
				a.remove(to)
				fixtures.Check(a, os.Rename(a.path("resources/"+name), a.path(to)))
				if err := os.Symlink(a.path(to), a.path("resources/"+name)); err != nil || !a.has("resources/"+name) {
					t.Skip("this system makes no symbolic links:", err)
				}
				original := a.files()
				a.apply("")
				if want := "'" + strings.TrimPrefix("../"+to, "../resources/"); !strings.Contains(a.read(appBackup+"/README.md"), want) {
					t.Errorf("the README's steps do not lead to %s", want)
				}
				a.restore(false)
				a.holds(original)
			})
		}
	}
}

// The update leaves the files of the layout before, with our patch in them.
func TestUpdateChangesTheLayout(t *testing.T) {
	for _, from := range layouts {
		for _, to := range layouts {
			for _, next := range []string{"apply", "restore"} {
				if from == to {
					continue
				}
				t.Run(fmt.Sprint(from, " to ", to, ", ", next), func(t *testing.T) {
					a := newApp(t, fixtures.Sample{Layout: from})
					want, update := a.files(), newApp(t, fixtures.Sample{Layout: to, Version: "2"}).files()
					a.apply("")
					a.remove(appArchive)
					for name, text := range update {
						a.write(name, text)
					}
					delete(want, appArchive)
					maps.Copy(want, update)
					if report := a.status(); report.Patched || hasNote(report, "incomplete") {
						t.Errorf("status: %+v", report)
					}

					if next == "restore" && from != fixtures.Packed {
						a.restore(false)
						a.holds(want)
					}
					a.apply("")
					if text, _ := a.module(1); !hasPatch(text) {
						t.Error("what the app loads is not patched")
					}
					a.restore(false)
					a.holds(want)
				})
			}
		}
	}
}

func TestUpdateReplacesOnlyTheArchive(t *testing.T) {
	a := newApp(t, fixtures.Sample{Layout: fixtures.Unpacked})
	newer := newApp(t, fixtures.Sample{Layout: fixtures.Unpacked, Version: "2"})
	a.apply("")
	a.write(appArchive, newer.read(appArchive))
	if report := a.status(); !report.Patched || report.Backup.State != patcher.BackupOK {
		t.Errorf("status: %+v, backup %+v", report, report.Backup)
	}
	a.restore(false)
	a.holds(newer.files())
}

func TestRepackOverTheHook(t *testing.T) {
	for _, pinned := range []bool{false, true} {
		a := newApp(t, fixtures.Sample{Host: true})
		host := a.read(appHost)
		a.apply(patcher.Hook)
		_, err := patcher.Repack(t.Context(), a.path(appArchive), a.path(appArchive))
		if fixtures.Check(a, err); !hasNote(a.status(), "two-routes") {
			t.Error("status does not speak of the hook")
		}
		if pinned {
			// The archive's patch must stay now, and the block can still go.
			a.write("DSH Desktop.exe", newApp(t, fixtures.Sample{Pinned: true}).read("DSH Desktop.exe"))
			report, err := a.tryRestore()
			if fixtures.Check(a, err); !report.Changed || !report.Patched || !hasNote(report, "still-patched") {
				t.Errorf("restore: %+v", report)
			}
			a.refuses("archive-pinned", a.tryRestore)
		} else {
			a.restore(true)
		}
		if a.read(appHost) != host || a.has(appBackup) {
			t.Errorf("pinned %v: the block or its files are still there", pinned)
		}
	}
}

func TestPrefixAndItsPackageAreOneInstall(t *testing.T) {
	const inner = "node_modules/@deepseek-ai/dsh"
	prefix := app{t, t.TempDir()}
	pkg := app{t, prefix.path(inner)}
	fixtures.Check(prefix, fixtures.Sample{StandIn: true, Layout: fixtures.NPM}.Build(pkg.root))
	original := prefix.files()

	prefix.apply("")
	pkg.restore(false)
	prefix.holds(original)

	pkg.apply("")
	prefix.restore(false)
	prefix.holds(original)
}

func TestWhatRestoreLeavesBlocksNothing(t *testing.T) {
	for name, harm := range map[string]func(app){
		"manifest lost":    func(a app) { a.remove(appBackup + "/manifest.json") },
		"manifest damaged": func(a app) { a.write(appBackup+"/manifest.json", "{") },
		"AppleDouble":      func(a app) { a.write(appBackup+"/._README.md", "x"); a.write(appBackup+"/test/._main.mjs", "x") },
		"the user's notes": func(a app) { a.write(appBackup+"/notes.txt", "x") },
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t, fixtures.Sample{Host: true})
			want := a.files()
			a.apply(patcher.Hook)
			harm(a)
			for name, text := range a.files() {
				if text == "x" {
					want[name] = text
				}
			}
			a.restore(false)
			a.holds(want)
			a.apply("")
		})
	}
}

func TestBackupSharesNothingWithAnotherLink(t *testing.T) {
	a := newApp(t, fixtures.Sample{})
	original := a.read(appArchive)
	fixtures.Check(a, os.Link(a.path(appArchive), a.path("other.asar")))
	a.apply("")
	fixtures.Check(a, os.WriteFile(a.path("other.asar"), []byte("overwritten"), 0o644))
	if a.restore(false); a.read(appArchive) != original {
		t.Error("the archive is not the original")
	}
}

func TestNeverWritesWhatItCannotRead(t *testing.T) {
	// With the least room, the insertions pass the limit; with more, the helpers do.
	for _, room := range []int{0, 200} {
		a := newApp(t, fixtures.Sample{Layout: fixtures.Loose})
		a.editModule(2, func(text string) string { return text + strings.Repeat(" ", jscheck.MaxSize-room-len(text)) })
		a.refuses("too-large", func() (*patcher.Report, error) { return a.tryApply("") })
		a.status()
	}
}

// The first release did write such modules.
func TestPatchedPastTheLimitIsRestored(t *testing.T) {
	a := newApp(t, fixtures.Sample{Layout: fixtures.Loose})
	a.apply("")
	padding := strings.Repeat(" ", jscheck.MaxSize-len(fixtures.StandIns[2]))
	a.editModule(2, func(text string) string { return padding + text })
	a.restore(true)
	if text, _ := a.module(2); text != padding+fixtures.StandIns[2] {
		t.Error("the module is not the original")
	}
}

var markComments = regexp.MustCompile(`/\*r5<\*/|/\*>r5\*/|// dsh-retry-five .*`)

func TestCheckoutWithoutItsMarks(t *testing.T) {
	built := newApp(t, fixtures.Sample{Layout: fixtures.Loose})
	built.apply("")
	a := app{t, t.TempDir()}
	a.write(".git/HEAD", "ref: refs/heads/main\n")
	for i, name := range []string{"llm/llm-pi-ai/src/adapter.ts", "core/agent-loop/src/agent.ts", "llm/llm-retry/src/index.ts"} {
		text, _ := built.module(i)
		a.write("packages/"+name, markComments.ReplaceAllString(text, ""))
	}
	if hint := a.refuses("patch-altered", a.tryRestore); !strings.Contains(hint, "Git") || !a.status().Patched {
		t.Errorf("the hint is %q, and status says %+v", hint, a.status())
	}
}

func TestNamesStayTextInTheReadme(t *testing.T) {
	a := newApp(t, fixtures.Sample{Layout: fixtures.Loose})
	dir := "resources/app/node_modules/a\x1b[2J\n```\nb/"
	if err := os.Mkdir(a.path(dir), 0o755); err != nil {
		t.Skip("this system allows no such name:", err)
	}
	a.write(dir+moduleEntry(2), fixtures.StandIns[2])
	original := a.files()
	a.apply("")
	readme := a.read(appBackup + "/README.md")
	if strings.Count(readme, "\n```") != 4 || strings.ContainsFunc(readme, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
		t.Errorf("the README is %q", readme)
	}
	a.restore(false)
	a.holds(original)
}

func TestLostBackupIsUndoneByTheMarks(t *testing.T) {
	theirs := func(text string) string { return "// theirs\n" + text }
	for _, layout := range layouts {
		t.Run(string(layout), func(t *testing.T) {
			a := newApp(t, fixtures.Sample{Layout: layout})
			a.apply("")
			a.remove("resources/local-fixes")
			a.editModule(0, theirs)
			a.restore(true)
			for i, want := range []string{theirs(fixtures.StandIns[0]), fixtures.StandIns[1], fixtures.StandIns[2]} {
				if got, _ := a.module(i); got != want {
					t.Errorf("module %d is %q", i, got)
				}
			}
			// The header's records are those of the modules again.
			if report := a.status(); hasNote(report, "unpacked-differs") || report.Backup.State != patcher.BackupNone {
				t.Errorf("status: %+v", report)
			}
		})
	}
}

func TestLostManifestStillGivesTheOriginalArchive(t *testing.T) {
	for _, layout := range []fixtures.Layout{fixtures.Packed, fixtures.Unpacked} {
		a := newApp(t, fixtures.Sample{Layout: layout})
		original := a.files()
		a.apply("")
		a.remove(appBackup + "/manifest.json")
		a.restore(false)
		a.holds(original)
	}

	// The archive of another version must not come back.
	a := newApp(t, fixtures.Sample{Version: "2"})
	a.apply("")
	a.remove(appBackup + "/manifest.json")
	a.write(appBackup+"/app.asar", newApp(t, fixtures.Sample{Version: "1"}).read(appArchive))
	if a.restore(true); a.status().DesktopVersion != "2" {
		t.Error("restore undid the update")
	}
}

func TestMarksThatCannotBeTrusted(t *testing.T) {
	for name, change := range map[string]func(string) string{
		"an insertion was edited":        func(text string) string { return strings.Replace(text, "/*r5<*/", "/*r5<*/ ", 1) },
		"the marks were dropped":         func(text string) string { return markComments.ReplaceAllString(text, "") },
		"it does not parse without them": func(text string) string { return "export { retryFivePolicy }\n" + text },
	} {
		t.Run(name, func(t *testing.T) {
			a := newApp(t, fixtures.Sample{})
			a.apply("")
			a.editModule(2, change)
			a.refuses("changed-since", a.tryRestore)
			a.remove("resources/local-fixes")
			a.refuses("backup-missing", a.tryRestore)
		})
	}
}
